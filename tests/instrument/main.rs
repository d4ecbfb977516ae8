//! `spirule instrument` and `spirule faults`. The tests in `driver` need a Vulkan driver; .ci/driver runs them.

mod buffers;
#[cfg(feature = "cli")]
mod commands;
#[cfg(feature = "driver-tests")]
mod driver;
mod footprints;
mod shader;
mod structure;
