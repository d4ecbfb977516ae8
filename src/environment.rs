//! The target environments, as `--target-env` names them.

use std::fmt;
use std::str::FromStr;

/// The API whose rules apply on top of SPIR-V's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Api {
    /// None.
    Universal,
    /// Vulkan.
    Vulkan,
    /// OpenCL, in its full or embedded profile.
    OpenCL,
    /// OpenGL.
    OpenGL,
}

/// An API, its version, and the newest SPIR-V that it takes. Parse one from a name such as `vulkan1.3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Environment {
    name: &'static str,
    api: Api,
    version: u32,
    spirv_version: u32,
}

const fn environment(name: &'static str, api: Api, (major, minor): (u32, u32), spirv_minor: u32) -> Environment {
    Environment { name, api, version: major << 16 | minor << 8, spirv_version: 1 << 16 | spirv_minor << 8 }
}

impl Environment {
    /// Every environment.
    pub const ALL: [Self; 26] = [
        environment("spv1.0", Api::Universal, (1, 0), 0),
        environment("spv1.1", Api::Universal, (1, 1), 1),
        environment("spv1.2", Api::Universal, (1, 2), 2),
        environment("spv1.3", Api::Universal, (1, 3), 3),
        environment("spv1.4", Api::Universal, (1, 4), 4),
        environment("spv1.5", Api::Universal, (1, 5), 5),
        environment("spv1.6", Api::Universal, (1, 6), 6),
        environment("vulkan1.0", Api::Vulkan, (1, 0), 0),
        environment("vulkan1.1", Api::Vulkan, (1, 1), 3),
        environment("vulkan1.1spv1.4", Api::Vulkan, (1, 1), 4),
        environment("vulkan1.2", Api::Vulkan, (1, 2), 5),
        environment("vulkan1.3", Api::Vulkan, (1, 3), 6),
        environment("vulkan1.4", Api::Vulkan, (1, 4), 6),
        environment("opencl1.2", Api::OpenCL, (1, 2), 0),
        environment("opencl1.2embedded", Api::OpenCL, (1, 2), 0),
        environment("opencl2.0", Api::OpenCL, (2, 0), 0),
        environment("opencl2.0embedded", Api::OpenCL, (2, 0), 0),
        environment("opencl2.1", Api::OpenCL, (2, 1), 0),
        environment("opencl2.1embedded", Api::OpenCL, (2, 1), 0),
        environment("opencl2.2", Api::OpenCL, (2, 2), 2),
        environment("opencl2.2embedded", Api::OpenCL, (2, 2), 2),
        environment("opengl4.0", Api::OpenGL, (4, 0), 0),
        environment("opengl4.1", Api::OpenGL, (4, 1), 0),
        environment("opengl4.2", Api::OpenGL, (4, 2), 0),
        environment("opengl4.3", Api::OpenGL, (4, 3), 0),
        environment("opengl4.5", Api::OpenGL, (4, 5), 0),
    ];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Its API.
    pub fn api(self) -> Api {
        self.api
    }

    /// The API's version, encoded like a SPIR-V version.
    pub fn version(self) -> u32 {
        self.version
    }

    /// The newest SPIR-V version that it takes, as a header spells it.
    pub fn spirv_version(self) -> u32 {
        self.spirv_version
    }

    /// Whether it is one of OpenCL's embedded profiles.
    pub fn is_embedded(self) -> bool {
        self.name.ends_with("embedded")
    }
}

/// The newest universal environment.
impl Default for Environment {
    fn default() -> Self {
        Self::ALL.into_iter().rfind(|each| each.api == Api::Universal).unwrap_or(Self::ALL[0])
    }
}

impl fmt::Display for Environment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name)
    }
}

impl FromStr for Environment {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let unknown = || format!("{name:?} is no environment; choose from {}", Self::ALL.map(Self::name).join(", "));
        Self::ALL.into_iter().find(|each| each.name == name).ok_or_else(unknown)
    }
}
