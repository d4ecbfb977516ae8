//! The program as bytes inside the binary. Each part is decoded on first use, so that wording one error is cheap.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::OnceLock;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{OpSets, Program};

pub struct Lazy<T> {
    bytes: &'static [u8],
    value: OnceLock<Box<T>>,
}

impl<T> From<T> for Lazy<T> {
    fn from(value: T) -> Self {
        Self { bytes: &[], value: Box::new(value).into() }
    }
}

impl<T: DeserializeOwned> Deref for Lazy<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.get_or_init(|| postcard::from_bytes_exact(self.bytes).expect("this build wrote these bytes"))
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_vec(value).expect("the IR is plain data")
}

impl<T: Serialize + DeserializeOwned> Lazy<T> {
    fn encoded(&self) -> Cow<'static, [u8]> {
        if self.bytes.is_empty() { encode(&**self).into() } else { self.bytes.into() }
    }
}

fn encode_each<T: Serialize + DeserializeOwned>(parts: &[Lazy<T>]) -> Vec<Cow<'static, [u8]>> {
    parts.iter().map(Lazy::encoded).collect()
}

fn lazy<T>(bytes: &'static [u8]) -> Lazy<T> {
    Lazy { bytes, value: OnceLock::new() }
}

impl Program {
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(&(
            (encode_each(&self.rules), self.ids.encoded()),
            (encode_each(&self.defs), self.caches),
            (self.op_sets.width, &self.op_sets.bits),
            self.catalog.encoded(),
        ))
    }

    /// Reads what [`Program::to_bytes`] wrote in the same build.
    pub fn from_bytes(bytes: &'static [u8]) -> Self {
        type Parts = Vec<&'static [u8]>;
        let ((rules, ids), (defs, caches), (width, bits), catalog): ((Parts, _), (Parts, _), (_, &[u8]), _) =
            postcard::from_bytes_exact(bytes).expect("this build wrote these bytes");
        Self {
            rules: rules.into_iter().map(lazy).collect(),
            ids: lazy(ids),
            defs: defs.into_iter().map(lazy).collect(),
            caches,
            op_sets: OpSets { width, bits: bits.into() },
            catalog: lazy(catalog),
        }
    }
}
