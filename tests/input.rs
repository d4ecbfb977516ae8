//! What files are recognised as, and the `as` and `dis` commands.

use spirule::Input;

const SOURCE: &str = "; Version: 1.2\nOpCapability Shader\nOpSourceExtension \"é\nb\"\n";
const WORDS: [u32; 10] = [0x0723_0203, 0x1_0200, 0, 1, 0, 2 << 16 | 17, 1, 3 << 16 | 4, 0x620a_a9c3, 0];

fn read(bytes: &[u8]) -> Vec<u32> {
    Input::from_bytes(bytes, None).unwrap().words().to_vec()
}

fn binary() -> Vec<u8> {
    WORDS.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(bytes).collect()
}

#[test]
fn an_aligned_binary_is_borrowed_and_any_other_is_copied() {
    let words = WORDS;
    let input = Input::from_bytes(bytemuck::cast_slice(&words), None).unwrap();
    assert!(std::ptr::eq(input.words(), &words[..]) && input.source().is_none());
    assert_eq!(read(&[&[0], &binary()[..]].concat()[1..]), WORDS);
    assert_eq!(read(bytemuck::cast_slice(&WORDS.map(u32::swap_bytes))), WORDS.map(u32::swap_bytes));
}

#[test]
fn assembly_reads_the_same_however_it_was_saved() {
    let crlf = SOURCE.replace('\n', "\r\n");
    for text in [SOURCE, &crlf, crlf.trim_end(), &SOURCE.replace('\n', "\r")] {
        assert_eq!(read(text.as_bytes()), WORDS);
        assert_eq!(read(format!("\u{feff}{text}").as_bytes()), WORDS);
        assert_eq!(read(&utf16(text, u16::to_le_bytes)), WORDS);
        assert_eq!(read(&utf16(text, u16::to_be_bytes)), WORDS);
    }
    assert_eq!(read(&[b"; caf\xe9\n", SOURCE.as_bytes()].concat()), WORDS);
    assert_eq!(Input::from_bytes(SOURCE.as_bytes(), None).unwrap().source().unwrap().0, SOURCE);
}

#[test]
fn reads_each_form_of_hex_dump() {
    let each_byte = |spell: fn(&u8) -> String| binary().iter().map(spell).collect::<String>();
    for dump in [
        WORDS.map(|word| format!("{word:#010x}")).join(", "),
        format!("// a tool's note\r\n{{{}}}", WORDS.map(|word| format!("x{word:X}")).join(",\r\n")),
        each_byte(|byte| format!("{byte:#x}, ")),
        each_byte(|byte| format!("{byte:02x} ")),
        each_byte(|byte| format!("{byte:02x}")),
    ] {
        assert_eq!(read(dump.as_bytes()), WORDS, "{dump}");
    }
}

#[test]
fn what_is_no_module_gets_its_likely_cause() {
    for (bytes, cause) in [
        (&b""[..], "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (b"#version 450\nvoid main() {}", "GLSL source"),
        (b"// Lit.\nfloat4 main() : SV_Target { return 0; }", "HLSL source"),
        (b"DXBC\x01\x02", "DXIL or DXBC"),
        (&binary()[..12], "truncated"),
        (&binary()[..22], "not a multiple of 4"),
        (&binary()[4..], "starts with the bytes 00 02 01 00"),
        (&utf16("\x03\x02#\x07\0\0", u16::to_le_bytes), "PowerShell"),
        (b"0x07230203,\n  0x1000g", "line 2, column 3: this hex dump"),
        (b"OpCapability\xc2\xa0Shader", "no-break spaces"),
        (b"\x1b[34m%a\x1b[0m = OpTypeVoid", "colour codes"),
        (b"0x12345678", "magic number"),
        (b"OpNop\nOpName %a \"caf\xe9\"", "line 2, column 11: this string is not valid UTF-8"),
        (b"opCapability Shader ; void main\nOpMemoryModel", "line 1, column 1: an instruction starts with"),
    ] {
        let message = Input::from_bytes(bytes, None).expect_err(cause).to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[cfg(feature = "cli")]
#[test]
fn the_commands_convert_both_ways_and_keep_old_output_on_failure() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let run = |arguments: &str| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_spirule"));
        let done = command.args(arguments.split(' ')).current_dir(&folder).output().unwrap();
        (done.status.code().unwrap(), String::from_utf8([done.stdout, done.stderr].concat()).unwrap())
    };
    std::fs::write(path("good"), SOURCE).unwrap();
    std::fs::write(path("bad"), "OpNop\r\nOpCapability Shadr ; \x1b\u{9b}\r\n").unwrap();
    std::fs::write(path("cut"), &binary()[..24]).unwrap();

    assert_eq!(run("as good"), (0, String::new()));
    assert_eq!(run("dis out.spv --no-header --no-indent"), (0, SOURCE.split_once('\n').unwrap().1.to_owned()));
    assert!(run("dis out.spv --no-color --color").1.contains('\x1b'));
    assert!(!run("dis out.spv --color --no-color").1.contains('\x1b'));

    let (status, message) = run("as bad");
    assert!(status == 1 && message.contains("bad:2:14") && message.contains("^^^^^"), "{message}");
    assert!(!message.contains(['\x1b', '\u{9b}']));
    let (status, message) = run("dis cut -o out.spv");
    assert!(status == 1 && message.contains("truncated"), "{message}");
    assert_eq!((run("as out.spv").0, run("as missing").0, run("as good --target-env vulkan9").0), (1, 2, 2));
    assert_eq!(std::fs::read(path("out.spv")).unwrap(), binary());
}
