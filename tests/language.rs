//! The rule language: the mistakes that its compiler reports, and what its expressions mean.
#![cfg(feature = "load-rules")]

use spirule::{Input, Options, Rules, Validator};

fn load(items: &str) -> Result<Rules, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("trial.ron"), format!("[\n{items}\n]")).unwrap();
    Rules::load(&[folder.path().to_owned()]).map_err(|error| error.to_string())
}

/// Each is an item with `§` at its mistake, the message, and the nearest name if one is offered.
const MISTAKES: &[(&str, &str, &str)] = &[
    (r#"Rule(id: "t.opcode", on: "OpLoad | §OpStor", checks: [])"#, "`OpStor` is no opcode", "OpStore"),
    (r#"Rule(id: "t.operand", on: "OpLoad", when: "has(§pointr)", checks: [])"#, "`pointr`", "pointer"),
    (r#"Rule(id: "t.field", on: "OpLoad", when: "has(pointer.type.§pointe)", checks: [])"#, "`pointe`", "pointee"),
    (r#"Rule(id: "t.enumerant", on: "OpLoad", when: "cap(§Shadr)", checks: [])"#, "`Shadr`", "Shader"),
    (r#"Rule(id: "t.class", on: "OpVariable", when: "storage_class is §Unifrom", checks: [])"#, "`Unifrom`", "Uniform"),
    (r#"Rule(id: "t.decoration", on: "decoration §Ofset", checks: [])"#, "`Ofset`", "Offset"),
    (r#"Rule(id: "t.fact", on: "OpLoad", when: "§dominats(this, this)", checks: [])"#, "`dominats`", "dominates"),
    (
        r#"Rule(id: "t.option", on: "module", when: "§option.max_id_bond > 1", checks: [])"#,
        "option",
        "option.max_id_bound",
    ),
    (r#"Rule(id: "t.say", on: "OpLoad", checks: [(require: "false", say: "é {§pointr}")])"#, "`pointr`", "pointer"),
    (r#"Rule(id: "t.style", on: "OpLoad", checks: [(require: "false", say: "{1:§hax}")])"#, "no such style", "hex"),
    (r#"Signatures(id: "t.row", rows: [("OpFAdd", "§flaots", {})])"#, "`flaots`", "floats"),
    (r#"Def(name: "t_type(x: §Itn) -> Int", is: "1")"#, "`Itn` is no type", "Int"),
    (r#"Def(name: "t_bool() -> Bool", is: "§1 + 2")"#, "expected Bool, found Int", ""),
    (r#"Def(name: "t_not() -> Int", is: "§!(true && false)")"#, "expected Int, found Bool", ""),
    (r#"Def(name: "t_enum() -> Bool", is: "cap(§Dim.2D)")"#, "Dim", ""),
    (r#"Def(name: "t_syntax() -> Int", is: "1 + §* 2")"#, "expected a value, found `*`", ""),
    (r#"Def(name: "t_else() -> Bool", is: "§if true { false }")"#, "needs an `else`", ""),
    (r#"Def(name: "t_none(x: Id) -> Bool", is: "§x == none")"#, "always false", ""),
    (r#"Def(name: "t_mixed(x: Id) -> Int", is: "len(x.§indexes)")"#, "`indexes` has several types", ""),
    (r#"Def(name: "t_vuid() -> Vuid", is: "§@99999")"#, "no `Vuids` list has the number 99999", ""),
    (r#"Rule(id: "§constant.composite", on: "OpLoad", checks: [])"#, "two rules have the id", ""),
    (r#"Rule(id: "§T.Shouting", on: "OpLoad", checks: [])"#, "an id is lower-case words", ""),
    (r#"Def(name: "t_two() -> Int", is: "1"), Def(name: "§t_two(x: Id) -> Int", is: "2")"#, "`t_two` is taken", ""),
    (r#"Enum(name: "TTwo", of: ["TOne"]), Set(name: "§TTwo", of: "OpLoad")"#, "`TTwo` is taken", ""),
    (r#"Fact(name: "§t_fact(x: Id) -> Int", doc: "")"#, "only facts/ can declare one", ""),
    (r#"Record(name: "§Int(n: Int)")"#, "`Int` is taken", ""),
    (r#"Def(name: "t_case(t: Type) -> Int", cases: {"Scalar": "1", "§OpTypeInt": "2"})"#, "case is unreachable", ""),
    (r#"Def(name: "t_arm(n: Int) -> Int", is: "match n { _ => 1, §2 => 3 }")"#, "case is unreachable", ""),
    (r#"Table(name: "t_rows", columns: ["key: Int"], rows: [["1 | 2"], ["§2"]])"#, "row is unreachable", ""),
];

#[test]
fn each_mistake_has_its_file_line_column_snippet_and_nearest_name() {
    let mut wrong = String::new();
    for (item, message, nearest) in MISTAKES {
        let column = item.split('§').next().unwrap().chars().count() + 1;
        let report = load(&item.replace('§', "")).err().unwrap_or_else(|| format!("{item} loads"));
        let place = format!("trial.ron:2:{column}\n");
        let snippet = format!("2 | {}", item.replace('§', ""));
        let help = if nearest.is_empty() { String::new() } else { format!("the nearest name is `{nearest}`") };
        for part in [*message, &place, &snippet, &help].into_iter().filter(|part| !report.contains(part)) {
            wrong += &format!("{part:?} is not in:\n{report}\n");
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn one_run_reports_every_mistake() {
    let items = [0, 1, 3, 12].map(|at| MISTAKES[at].0.replace('§', "")).join(",\n");
    let report = load(&items).err().unwrap();
    assert!((2..6).all(|line| report.contains(&format!("trial.ron:{line}:"))), "{report}");
    assert_eq!(report.matches("error: ").count(), 4, "{report}");
}

#[test]
fn a_mistake_in_the_ron_itself_has_a_place() {
    for (item, part) in [
        (r#"Rule(id: "t" on: "OpLoad", checks: [])"#, "comma"),
        (r#"Rule(id: "t", on: "OpLoad", chekcs: [])"#, "chekcs"),
        (r#"Def(name: "t() -> Text", is: "'a\n'")"#, "no backslash escapes"),
    ] {
        let report = load(item).err().unwrap();
        assert!(report.contains("trial.ron:2:") && report.contains(part), "{report}");
    }
}

const DECLARATIONS: &str = r#"
Def(name: "t_absent() -> Int", is: "1 / 0"),
Def(name: "t_sum_to(n: Int) -> Int", is: "if n == 0 { 0 } else { n + t_sum_to(n - 1) }"),
Def(name: "t_circle(n: Int) -> Int", on_cycle: "7", is: "t_circle((n + 1) % 3)"),
Def(name: "t_size(t: Type) -> Int", cases: {"OpTypeInt": "t.width", "OpTypeVector": "t.count * t_size(t.element)"}),
Def(name: "t_kind(n: Int) -> Text", is: "'number'"),
Def(name: "t_kind(x: Id) -> Text", is: "'id'"),
Def(name: "t_kind(a: Int, b: Int) -> Text", is: "'pair'"),
Def(name: "t_vector() -> Type", is: "every(OpTypeVector)[0]"),
Def(name: "t_by_parity() -> Index[Int]", is: "index(n in [1, 2, 3, 5]: n % 2)"),
Enum(name: "TSize", of: ["TSmall", "TLarge"]),
Record(name: "TPair(left: Int, right: Int)"),
Set(name: "TStages: ExecutionModel", of: "Vertex | MeshModels & !MeshNV"),
Table(name: "t_table", columns: ["key: Int", "note: Int", "shape: Pattern"], rows: [
  ["1 | 2", "10 @4633 strict", "vec(uint(32), 3)"],
  ["3"],
]),
"#;

const MODULE: &str = "OpCapability Shader\n OpCapability Linkage\n OpMemoryModel Logical GLSL450
    %uint = OpTypeInt 32 0\n %int = OpTypeInt 32 1\n %vector = OpTypeVector %uint 3\n %bool = OpTypeBool
    %minus = OpConstant %int -2\n %open = OpSpecConstant %int 5\n %sum = OpSpecConstantOp %int IAdd %minus %open";

/// Asserts what a message prints for each expression.
fn assert_values(expected: &[(&str, &str)]) {
    // Numbered, because like diagnostics are merged.
    let check = |(n, (expression, _))| format!(r#"(require: "false", warning: true, say: "{n:02} {{{expression}}}"),"#);
    let checks: String = expected.iter().copied().enumerate().map(check).collect();
    let rules = load(&format!(r#"{DECLARATIONS} Rule(id: "t", on: "module", checks: [{checks}])"#));
    let validator =
        Validator::with_rules(rules.unwrap_or_else(|report| panic!("{report}")), Options::default()).unwrap();
    let report = validator.validate_input(&Input::from_bytes(MODULE.as_bytes(), None).unwrap());
    let mut found: Vec<&str> = report.diagnostics.iter().map(|each| each.message.as_str()).collect();
    found.sort_unstable();
    assert_eq!(found.len(), expected.len(), "{report}");
    for ((expression, value), message) in expected.iter().zip(found) {
        assert_eq!(&message[3..], *value, "{expression}");
    }
}

#[test]
fn arithmetic_has_its_precedence_and_saturates() {
    assert_values(&[
        ("1 + 2 * 3 - 8 / 4 % 3", "5"),
        ("10 - 3 - 2", "5"),
        ("1 << 2 + 1 | 1 & 3", "9"),
        ("-(2 + 3) * 2", "-10"),
        ("0x7fffffffffffffff + 1", "9223372036854775807"),
        ("0x100000000 * 0x100000000", "9223372036854775807"),
        ("has(-0x7fffffffffffffff - 5)", "true"),
        ("true || false && false", "true"),
        ("false implies false", "true"),
        ("1.4 < 1.6 && TSmall < TSize.TLarge", "true"),
        ("let n = 2; let n = n * n; n + 1", "5"),
    ]);
}

#[test]
fn absence_is_passed_on_and_fails_every_comparison() {
    assert_values(&[
        ("t_absent + 1", "none"),
        ("5 % 0", "none"),
        ("t_absent ?? 4", "4"),
        ("t_absent == t_absent || t_absent != 1 || t_absent < 1 || t_absent >= 1", "false"),
        ("t_absent is not 1 || t_absent not in [1] || t_absent is !1", "false"),
        ("t_absent is _", "true"),
        ("agree(t_absent, 1) && !(t_absent > 1)", "true"),
        ("if false { 1 }", "none"),
        ("[1, 2][2] ?? [1, 2][-1]", "none"),
        ("t_vector.pointee.width", "none"),
        ("len(t_vector.members)", "0"),
        ("count(n in [1, t_absent, 3])", "2"),
        ("sum(n in [1, 0]: 6 / n)", "none"),
        ("max(n in [2, 0]: 6 / n)", "3"),
        ("every(OpConstant)[0].value", "-2"),
        ("every(OpSpecConstant)[0].value", "none"),
    ]);
}

#[test]
fn aggregates_go_through_their_clauses() {
    assert_values(&[
        ("all(n in 0..0: false) && !any(n in 0..0: true)", "true"),
        ("sum(n in 0..0: n)", "0"),
        ("min(n in 0..0: n)", "none"),
        ("list(a in 0..3 if a != 1, b in 0..2, c = a * 10: c + b)", "0, 1, 20, 21"),
        ("list(i, n in [5, 6]: i * n)", "0, 6"),
        ("first(n in [1, 4, 6] if n % 2 == 0)", "4"),
        ("fold(total = 0, n in [1, 2, 3]: total * 10 + n)", "123"),
        ("closure(n in [4, 4]: [n * 2 % 7])", "4, 1, 2"),
        ("sorted(n in [21, 12, 11, 22]: n % 10)", "21, 11, 12, 22"),
        ("repeats(n in [1, 2, 11, 21]: n % 10)", "11, 21"),
        ("repeats(n in [1, 2, 3]: key(n % 2, 'a', [1]))", "3"),
        ("t_by_parity[1]", "1, 3, 5"),
        ("len(t_by_parity[9])", "0"),
        ("distinct([1, 2] + [2, 3]).reversed.skip(1).take(5)", "2, 1"),
    ]);
}

#[test]
fn patterns_sets_and_tables_match() {
    assert_values(&[
        ("list(n in 0..6 if n is 2..4 | 5)", "2, 3, 5"),
        ("list(n in 0..4: match n { 0 => 9, 1 | 2 => 8 })", "9, 8, 8"),
        ("t_vector is vec(uint(32), 2 | 3) & !floats", "true"),
        ("t_vector is vec(sint)", "false"),
        ("list(m in [ExecutionModel.Vertex, MeshNV, MeshEXT] if m in TStages)", "Vertex, MeshEXT"),
        ("last_instruction is not OpIAdd && last_instruction is Spec.OpIAdd", "true"),
        ("(last_instruction as Spec.OpIAdd).operand2", "%open"),
        ("has(last_instruction as OpLoad)", "false"),
        ("t_table[2].note", "10"),
        ("t_table[2].note.vuid", "VUID-StandaloneSpirv-None-04633"),
        ("t_table[2].note.strict && t_vector is t_table[1].shape", "true"),
        ("has(t_table[3]) && !has(t_table[3].note) && !has(t_table[3].shape) && !has(t_table[4])", "true"),
    ]);
}

#[test]
fn definitions_recurse_and_overload() {
    assert_values(&[
        ("t_sum_to(9000)", "40504500"),
        ("t_circle(0)", "7"),
        ("t_size(t_vector)", "96"),
        ("t_size(every(OpTypeBool)[0])", "none"),
        ("t_kind(1)} {t_kind(t_vector)} {1.t_kind(2)", "number id pair"),
        ("TPair(1, 2) == TPair(1, 2) && TPair(1, 2) != TPair(2, 1)", "true"),
        ("TPair(1, 2).right", "2"),
    ]);
}

#[test]
fn messages_have_styles() {
    assert_values(&[
        ("[1, 2, 3]:or", "1, 2 or 3"),
        ("[1, 2]:and", "1 and 2"),
        ("[1, 2]:path", "1 -> 2"),
        ("255:hex", "0xff"),
        ("t_vector", "vec3<u32>"),
        ("t_vector:name", "%vector"),
        ("'a':quoted", "\"a\""),
        ("'{{{1}}}'", "{1}"),
        ("3 as ImageOperands", "Bias|Lod"),
        ("vec(float(32) | int(8 | 16), 4):pattern", "a 4-component vector of 32-bit floats or 8 or 16-bit integers"),
        ("array(int(8), 8):pattern", "an 8-element array of 8-bit integers"),
        ("array(Scalar):pattern", "an array of (each a scalar)"),
    ]);
}
