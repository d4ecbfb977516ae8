//! The binary under the names of SPIRV-Tools' commands, and its completions.
#![cfg(all(unix, feature = "cli"))]

use std::fs;
use std::process::Command;

const TOOLS: [&str; 4] = ["spirv-val", "spirv-as", "spirv-dis", "spirv-reduce"];
const VALID: &str = "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450 %int = OpTypeInt 32 0";
const SILENT_SUCCESS: (i32, String) = (0, String::new());

/// Holds the links, and valid.spv.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for name in TOOLS.into_iter().chain(["spirule"]) {
            std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_spirule"), folder.path(name)).unwrap();
        }
        folder.assemble("valid.spv", VALID);
        folder
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    fn assemble(&self, name: &str, source: &str) {
        fs::write(self.path("source.spvasm"), source).unwrap();
        assert_eq!(self.run(&format!("spirv-as --target-env spv1.0 source.spvasm -o {name}")), SILENT_SUCCESS);
    }

    fn run(&self, line: &str) -> (i32, String) {
        let mut words = line.split(' ');
        let output = Command::new(self.path(words.next().unwrap())).args(words).current_dir(&self.0).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }
}

#[test]
fn each_tool_has_help_and_a_version_and_fails_with_1() {
    let folder = Folder::new();
    for tool in TOOLS {
        let version = format!("{tool} (spirule) {}\n", env!("CARGO_PKG_VERSION"));
        assert_eq!(folder.run(&format!("{tool} --version")), (0, version));
        let (status, help) = folder.run(&format!("{tool} -h"));
        assert!(status == 0 && help.contains(&format!("Usage: {tool} ")), "{help}");
        for mistake in ["--no-such-option", "missing"] {
            let (status, text) = folder.run(&format!("{tool} {mistake}"));
            assert!(status == 1 && text.starts_with("error"), "{text}");
        }
    }
}

#[test]
fn spirv_val_takes_binaries_alone() {
    let folder = Folder::new();
    fs::create_dir(folder.path("empty")).unwrap();
    fs::write(folder.path("invalid.spvasm"), "OpCapability Shader").unwrap();
    for path in ["valid.spv", ".", "empty"] {
        assert_eq!(folder.run(&format!("spirv-val --relax-block-layout {path}")), SILENT_SUCCESS);
    }
    assert_eq!(folder.run("spirv-val source.spvasm").0, 1);
    assert_eq!(folder.run("spirv-val --target-env vulkan1.0 valid.spv").0, 1);
    folder.assemble("empty/invalid.spv", "OpCapability Shader");
    assert_eq!(folder.run("spirv-val .").0, 1);
}

#[test]
fn spirv_val_and_spirv_reduce_allow_strict_rules_and_warnings() {
    let folder = Folder::new();
    folder.assemble("lax.spv", &VALID.replace("Linkage", "Linkage OpExtension \"x\""));
    let mut bytes = fs::read(folder.path("lax.spv")).unwrap();
    bytes[16] = 1; // The header's schema.
    fs::write(folder.path("lax.spv"), bytes).unwrap();
    assert_eq!(folder.run("spirule val lax.spv").0, 1);
    assert_eq!(folder.run("spirv-val lax.spv"), SILENT_SUCCESS);
    assert_eq!(folder.run("spirv-val --deny strict lax.spv").0, 1);

    assert_eq!(folder.run("spirv-reduce --step-limit=99 lax.spv -o small.spv -- true"), SILENT_SUCCESS);
    let (status, text) = folder.run("spirv-dis --raw-id small.spv");
    assert!(status == 0 && text.contains("OpMemoryModel") && !text.contains("OpTypeInt"), "{text}");
    assert_eq!(folder.run("spirv-reduce lax.spv -o small.spv -- false").0, 1);
}

#[test]
fn completions_name_the_options() {
    let folder = Folder::new();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let (status, script) = folder.run(&format!("spirule completions {shell}"));
        assert!(status == 0 && script.contains("scalar-block-layout") && script.contains("raw-id"), "{shell}");
    }
    let (_, script) = folder.run("spirule completions bash spirv-dis");
    assert!(script.contains("spirv-dis") && script.contains("--raw-id") && !script.contains("scalar-block-layout"));
}
