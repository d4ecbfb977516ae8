//! Digests this crate's sources, which a crate that depends on it cannot see.

#[path = "src/fingerprint.rs"]
mod fingerprint;

fn main() -> std::io::Result<()> {
    println!("cargo::rustc-env=FINGERPRINT={}", fingerprint::of(vec!["src".into()], &[])?);
    Ok(())
}
