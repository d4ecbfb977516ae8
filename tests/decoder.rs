//! Malformed instructions amid well-formed ones, where the decoder takes its quick path.

use spirule::binary::{MAGIC, Malformed, Module};
use spirule::grammar::Op;

const NOP: u32 = 1 << 16;
const TYPE_BOOL: u32 = 20;
const UNDEF: u32 = 1;
const LABEL: u32 = 248;

fn causes(opcode: u32, operands: &[u32]) -> Vec<Malformed> {
    let start = [MAGIC, 0x1_0000, 0, 9, 0, 2 << 16 | TYPE_BOOL, 1];
    let words = [&start[..], &[(operands.len() as u32 + 1) << 16 | opcode], operands, &[NOP; 8]].concat();
    Module::decode(&words).errors().iter().map(|error| error.cause.clone()).collect()
}

#[test]
fn an_unknown_opcode_is_not_taken_for_one_with_the_same_low_bits() {
    for (known, operands) in [(UNDEF, &[1, 2][..]), (LABEL, &[2]), (0, &[])] {
        assert_eq!(causes(known, operands), []);
        for opcode in (8..16).map(|bit| known | 1 << bit).filter(|&opcode| Op::from_number(opcode).is_none()) {
            assert_eq!(causes(opcode, operands), [Malformed::UnknownOpcode(opcode)]);
        }
    }
}

#[test]
fn a_wrong_length_is_reported() {
    for (opcode, operands) in [(UNDEF, &[][..]), (UNDEF, &[1]), (LABEL, &[])] {
        assert_eq!(causes(opcode, operands), [Malformed::MissingOperand("result")]);
    }
    assert_eq!(causes(UNDEF, &[1, 2, 3]), [Malformed::ExtraWords(1)]);
    assert_eq!(causes(LABEL, &[2, 3, 4]), [Malformed::ExtraWords(2)]);
}

#[test]
fn a_result_of_zero_is_reported() {
    assert_eq!(causes(UNDEF, &[1, 0]), [Malformed::ZeroResult]);
    assert_eq!(causes(LABEL, &[0]), [Malformed::ZeroResult]);
}
