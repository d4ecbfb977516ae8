//! The two commands.

use std::process::Command;

use spirule::binary::Module;
use spirule::grammar::Op;
use spirule::instrument::Options;

use crate::buffers::dump;
use crate::shader::{COMPUTE, COPY_WORD, Shader};

struct Run {
    status: i32,
    stdout: Vec<u8>,
    /// Both streams.
    text: String,
}

fn spirule(arguments: &str, files: &[(&str, &[u8])]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_spirule"));
    let output = command.args(arguments.split(' ')).env("NO_COLOR", "1").current_dir(&folder).output().unwrap();
    let text = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
    Run { status: output.status.code().unwrap(), stdout: output.stdout, text }
}

#[test]
fn instrument_writes_what_the_library_does() {
    let shader = Shader { body: COPY_WORD, ..COMPUTE };
    let options =
        Options { shader_id: 3, descriptor_set: 1, table_binding: 4, record_binding: 5, ..Options::default() };
    let arguments = "instrument --target-env vulkan1.2 --shader-id 3 --descriptor-set 1 --table-binding 4 \
        --record-binding 5 in -o -";
    let run = spirule(arguments, &[("in", bytemuck::cast_slice(&shader.words()))]);
    assert_eq!((run.status, &run.stdout[..]), (0, bytemuck::cast_slice(&shader.instrumented(&options).words)));
}

#[test]
fn an_invalid_module_is_refused() {
    let text = Shader { globals: "%wrong = OpConstantNull %void", body: COPY_WORD, ..COMPUTE }.text();
    let run = spirule("instrument in -o -", &[("in", text.as_bytes())]);
    assert_eq!((run.status, run.stdout.len()), (1, 0), "{}", run.text);
    assert!(run.text.contains("%wrong"), "{}", run.text);
}

#[test]
fn instrumenting_twice_is_refused() {
    let once = Shader { body: COPY_WORD, ..COMPUTE }.guarded(2);
    let run = spirule("instrument in -o -", &[("in", bytemuck::cast_slice(&once))]);
    assert_eq!((run.status, run.stdout.len()), (2, 0));
    assert!(run.text.contains("already uses binding 100 of descriptor set 7"), "{}", run.text);
}

#[test]
fn faults_shows_the_source_line() {
    let annotations = "%file = OpString \"a\x1b.frag\"  OpSource GLSL 460 %file \"one\n  out.x = 1; // \x1b[2J\"";
    let words = Shader { annotations, body: "OpLine %file 2 0  OpStore %pa %u1 Aligned 4", ..COMPUTE }.words();
    let store = Module::decode(&words).every(Op::Store)[0].id().number() as u32;
    let faults =
        |arguments, dump: Vec<u8>| spirule(arguments, &[("dump", &dump), ("in", bytemuck::cast_slice(&words))]);

    let run = faults("faults dump 9=in", dump(3, 9, store));
    assert_eq!(run.status, 1);
    for part in ["not aligned to 4 bytes", ".frag:2:3", "out.x = 1;", "OpStore", "pixel (10, 20)", "no room for: 2"] {
        assert!(run.text.contains(part), "{part}: {}", run.text);
    }
    assert!(!run.text.contains('\x1b'));

    let json: serde_json::Value =
        serde_json::from_slice(&faults("faults --format json dump in", dump(1, 0, store)).stdout).unwrap();
    assert_eq!((&json["faults"][0]["source"]["line"], &json["dropped"]), (&2.into(), &0.into()));
    assert_eq!(faults("faults dump in", dump(0, 0, 0)).status, 0);
    assert!(faults("faults dump in", dump(1, 9, store)).text.contains("its module was not given"));
    for instruction in [0, u32::MAX] {
        let run = faults("faults dump in", dump(1, 0, instruction));
        assert!(run.status == 2 && run.text.contains("as it was before instrumenting"), "{}", run.text);
    }
}
