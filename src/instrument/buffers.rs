//! The host's side of the two buffers: building the range table, and reading records.

use std::fmt;

use super::access;
use crate::binary::{Id, Instruction, Module};
use crate::grammar::Kind;
use crate::grammar::values::ExecutionModel;

/// Both buffers start with a count, padded to this size.
pub(super) const HEADER_BYTES: u32 = 16;
/// A record is this many vectors of four words.
pub(super) const RECORD_VECTORS: u32 = 3;
const RECORD_BYTES: usize = RECORD_VECTORS as usize * 16;

/// Bits of a record's flags, beside its [`AccessKind`].
pub(super) const OUT_OF_BOUNDS: u32 = 4;
pub(super) const MISALIGNED: u32 = 8;

/// A buffer that shaders may use through its device address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferRange {
    /// What `vkGetBufferDeviceAddress` gave.
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
}

/// A range that no buffer can have: it starts at address 0, or its end does not fit 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BadRange(pub BufferRange);

impl fmt::Display for BadRange {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let BufferRange { address, size } = self.0;
        let fault = if address == 0 { "starts at null" } else { "runs past the last address" };
        write!(out, "the buffer of {size} bytes at {address:#x} {fault}")
    }
}

impl std::error::Error for BadRange {}

/// The bytes of the range table for these buffers, which may come in any order and may overlap.
pub fn range_table(buffers: impl IntoIterator<Item = BufferRange>) -> Result<Vec<u8>, BadRange> {
    let bounds = |buffer: BufferRange| {
        let end = buffer.address.checked_add(buffer.size).filter(|_| buffer.address != 0);
        Ok([buffer.address, end.ok_or(BadRange(buffer))?])
    };
    let mut ranges = buffers.into_iter().map(bounds).collect::<Result<Vec<_>, _>>()?;
    ranges.sort_unstable_by_key(|&[start, end]| (start, std::cmp::Reverse(end)));
    // With no range inside another, the last one that starts at or before an address is the one that reaches furthest.
    ranges.dedup_by(|later, kept| later[1] <= kept[1]);
    let header = [ranges.len() as u64, 0];
    Ok(header.iter().chain(ranges.as_flattened()).flat_map(|field| field.to_le_bytes()).collect())
}

/// What an access does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    /// It reads.
    Read = 1,
    /// It writes.
    Write = 2,
    /// It does both, as most atomics do.
    Update = 3,
}

/// One access that a shader skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    /// The [`shader_id`](super::Options::shader_id) that the module was instrumented with.
    pub shader_id: u32,
    /// The access's 0-based instruction number in the original module.
    pub instruction: u32,
    /// A value of [`ExecutionModel`].
    pub stage: u32,
    /// Which invocation it was. [`Record::describe_invocation`] names the parts.
    pub invocation: [u32; 3],
    /// The address of the first byte.
    pub address: u64,
    /// The number of bytes.
    pub length: u64,
    /// What the address had to be a multiple of.
    pub alignment: u32,
    /// What the access would have done.
    pub kind: AccessKind,
    /// No registered buffer holds all the bytes.
    pub out_of_bounds: bool,
    /// The address is not a multiple of the alignment.
    pub misaligned: bool,
}

impl Record {
    fn decode(bytes: &[u8]) -> Option<Self> {
        let words = bytemuck::pod_read_unaligned::<[u32; RECORD_BYTES / 4]>(bytes);
        let [stage, x, y, z, shader_id, instruction, alignment, flags, ..] = words;
        let [address, length] = bytemuck::pod_read_unaligned::<[u64; 2]>(&bytes[32..]);
        let faults = flags & (OUT_OF_BOUNDS | MISALIGNED);
        let kinds = [AccessKind::Read, AccessKind::Write, AccessKind::Update];
        let kind = kinds.into_iter().find(|&kind| faults != 0 && kind as u32 | faults == flags)?;
        let (out_of_bounds, misaligned) = (flags & OUT_OF_BOUNDS != 0, flags & MISALIGNED != 0);
        let invocation = [x, y, z];
        Some(Self {
            shader_id,
            instruction,
            stage,
            invocation,
            address,
            length,
            alignment,
            kind,
            out_of_bounds,
            misaligned,
        })
    }

    /// The access itself. There is none if this is not the module that was instrumented.
    pub fn access_in<'m>(&self, original: &'m Module) -> Option<Instruction<'m>> {
        let number = Some(self.instruction as usize).filter(|&number| number < original.instructions().len())?;
        original.instruction(Id::from_number(number)).filter(|&found| access::is_access(found))
    }

    /// The stage and its invocation ids in words, such as `Vertex shader, vertex 2, instance 0`.
    pub fn describe_invocation(&self) -> String {
        let Some(stage) = Kind::ExecutionModel.enumerant(self.stage) else { return format!("stage {}", self.stage) };
        let [x, y, z] = self.invocation;
        let ids = match self.stage {
            ExecutionModel::Vertex => format!("vertex {x}, instance {y}"),
            ExecutionModel::TessellationControl | ExecutionModel::Geometry => format!("primitive {x}, invocation {y}"),
            ExecutionModel::TessellationEvaluation => {
                format!("primitive {x}, coordinate ({}, {})", f32::from_bits(y), f32::from_bits(z))
            }
            ExecutionModel::Fragment => format!("pixel ({x}, {y})"),
            ExecutionModel::RayGenerationKHR..=ExecutionModel::CallableKHR => format!("launch id ({x}, {y}, {z})"),
            _ => format!("global invocation ({x}, {y}, {z})"),
        };
        format!("{} shader, {ids}", stage.name())
    }
}

/// Says what went wrong, such as `read of 4 bytes at 0x1000 is not inside one registered buffer`.
impl fmt::Display for Record {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let kind = match self.kind {
            AccessKind::Read => "read",
            AccessKind::Write => "write",
            AccessKind::Update => "update",
        };
        let plural = if self.length == 1 { "" } else { "s" };
        write!(out, "{kind} of {} byte{plural} at {:#x}", self.length, self.address)?;
        if self.out_of_bounds {
            write!(out, " is not inside one registered buffer{}", if self.misaligned { ", and" } else { "" })?;
        }
        if self.misaligned {
            write!(out, " is not aligned to {} bytes", self.alignment)?;
        }
        Ok(())
    }
}

/// The contents of a record buffer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Records {
    /// The records that had room, in the order in which they were counted.
    pub records: Vec<Record>,
    /// How many more accesses were skipped. Counting stops at about 2³¹.
    pub dropped: u32,
}

impl Records {
    /// The size of a record buffer with room for this many records. Zero its first four bytes before each run.
    pub fn buffer_size(capacity: usize) -> usize {
        HEADER_BYTES as usize + capacity * RECORD_BYTES
    }

    /// Reads the bytes that were bound as the record buffer.
    pub fn decode(bytes: &[u8]) -> Result<Self, BadRecords> {
        let (header, body) = bytes.split_at_checked(HEADER_BYTES as usize).ok_or(BadRecords::TooShort(bytes.len()))?;
        let count: u32 = bytemuck::pod_read_unaligned(&header[..4]);
        let slots = body.as_chunks::<RECORD_BYTES>().0.iter().take(count as usize).enumerate();
        let records = slots.map(|(slot, bytes)| Record::decode(bytes).ok_or(BadRecords::NoRecord(slot)));
        let records = records.collect::<Result<Vec<_>, _>>()?;
        Ok(Self { dropped: count - records.len() as u32, records })
    }
}

/// Why bytes are not a record buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadRecords {
    /// There are only this many, too few for the header.
    TooShort(usize),
    /// The count includes this slot, but no shader wrote it.
    NoRecord(usize),
}

impl fmt::Display for BadRecords {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TooShort(size) => write!(out, "a record buffer has at least {HEADER_BYTES} bytes, not {size}"),
            Self::NoRecord(slot) => write!(
                out,
                "slot {slot} holds no record: this is not a record buffer, or its count was not zero before the run"
            ),
        }
    }
}

impl std::error::Error for BadRecords {}
