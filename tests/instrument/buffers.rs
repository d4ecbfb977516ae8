//! The two buffers have the documented layouts.

use spirule::instrument::{AccessKind, BadRange, BadRecords, BufferRange, Record, Records, range_table};

/// A record buffer with room for one record: a misaligned write by a fragment shader.
pub fn dump(count: u32, shader_id: u32, instruction: u32) -> Vec<u8> {
    bytemuck::cast_slice(&[count, 0, 0, 0, 4, 10, 20, 0, shader_id, instruction, 4, 2 | 8, 0x1001, 1, 4, 0]).to_vec()
}

#[test]
fn the_table_is_sorted_and_has_no_range_inside_another() {
    let buffers = [(300, 10), (100, 20), (105, 5), (100, 50), (150, 10), (140, 15)];
    let table = range_table(buffers.map(|(address, size)| BufferRange { address, size })).unwrap();
    assert_eq!(bytemuck::pod_collect_to_vec::<u8, u64>(&table), [4, 0, 100, 150, 140, 155, 150, 160, 300, 310]);
}

#[test]
fn impossible_ranges_are_refused() {
    for range in [BufferRange { address: 0, size: 4 }, BufferRange { address: u64::MAX - 1, size: 2 }] {
        assert_eq!(range_table([range]), Err(BadRange(range)));
    }
}

#[test]
fn records_decode_and_show_overflow() {
    let record = Record {
        shader_id: 9,
        instruction: 33,
        stage: 4,
        invocation: [10, 20, 0],
        address: 0x1_0000_1001,
        length: 4,
        alignment: 4,
        kind: AccessKind::Write,
        out_of_bounds: false,
        misaligned: true,
    };
    assert_eq!(Records::decode(&dump(0, 9, 33)), Ok(Records::default()));
    assert_eq!(Records::decode(&dump(5, 9, 33)), Ok(Records { records: vec![record], dropped: 4 }));
    assert_eq!(record.to_string(), "write of 4 bytes at 0x100001001 is not aligned to 4 bytes");
    assert_eq!(record.describe_invocation(), "Fragment shader, pixel (10, 20)");
}

#[test]
fn other_bytes_are_refused() {
    assert_eq!(Records::decode(&[0; 15]), Err(BadRecords::TooShort(15)));
    assert_eq!(Records::decode(&[0xff; 64]), Err(BadRecords::NoRecord(0)));
}
