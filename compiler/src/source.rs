use std::path::Path;
/// Reads UTF-8, or what a byte-order mark announces.
pub fn read_text(path: &Path) -> std::io::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&std::fs::read(path)?).0.into_owned())
}
