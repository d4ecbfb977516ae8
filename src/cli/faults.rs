//! `spirule faults`.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstream::{AutoStream, ColorChoice};
use serde_json::json;
use spirule::analysis::{SourceLines, SourceLocation};
use spirule::binary::Module;
use spirule::instrument::{Record, Records};
use spirule::text::{Names, instruction_text};
use spirule::{Input, escaped};

use super::render::print_input_error;
use super::{Failure, Outcome, files};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Arguments {
    /// The bytes of the record buffer, or - for standard input
    records: PathBuf,
    /// Each module as it was before instrumenting, after its --shader-id unless that was 0
    #[arg(value_name = "[ID=]MODULE", value_parser = parse_shader)]
    shaders: Vec<(u32, PathBuf)>,
    /// How to print the faults
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// One diagnostic for each instruction and kind of fault
    #[default]
    Human,
    /// One object that lists every record
    Json,
}

fn parse_shader(text: &str) -> Result<(u32, PathBuf), Infallible> {
    let numbered = text.split_once('=').and_then(|(id, path)| Some((id.parse().ok()?, path.into())));
    Ok(numbered.unwrap_or_else(|| (0, text.into())))
}

struct Shader<'a> {
    path: &'a Path,
    module: Module<'a>,
    names: Names,
    lines: SourceLines,
}

/// A record, with what its module adds.
struct Fault<'a> {
    record: &'a Record,
    code: Option<String>,
    location: Option<SourceLocation<'a>>,
}

pub fn run(arguments: Arguments) -> Outcome {
    let dump = &arguments.records;
    let records =
        Records::decode(&files::read(dump)?).map_err(|error| Failure::CouldNotRun(format!("{dump:?}: {error}")))?;
    let contents = arguments.shaders.iter().map(|(_, path)| files::read(path)).collect::<Result<Vec<_>, _>>()?;
    let inputs = arguments.shaders.iter().zip(&contents);
    let inputs = inputs
        .map(|((_, path), bytes)| Input::from_bytes(bytes, None).map_err(|error| print_input_error(path, &error)));
    let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
    let mut shaders = BTreeMap::new();
    for ((id, path), input) in arguments.shaders.iter().zip(&inputs) {
        let module = Module::decode(input.words());
        let shader = Shader { path, names: Names::friendly(&module), lines: SourceLines::new(&module), module };
        if shaders.insert(*id, shader).is_some() {
            return Err(Failure::CouldNotRun(format!("two modules have shader id {id}; give each as ID=MODULE")));
        }
    }

    let faults = records.records.iter().map(|record| explain(record, shaders.get(&record.shader_id)));
    let faults = faults.collect::<Result<Vec<_>, _>>()?;
    let text = match arguments.format {
        Format::Human => human(&faults, records.dropped),
        Format::Json => {
            let faults: Vec<_> = faults.iter().map(to_json).collect();
            format!("{}\n", json!({ "faults": faults, "dropped": records.dropped }))
        }
    };
    files::write(Path::new("-"), text.as_bytes())?;
    if records == Records::default() { Ok(()) } else { Err(Failure::Invalid) }
}

fn explain<'a>(record: &'a Record, shader: Option<&'a Shader>) -> Result<Fault<'a>, Failure> {
    let Some(Shader { path, module, names, lines }) = shader else {
        return Ok(Fault { record, code: None, location: None });
    };
    let access = record.access_in(module).ok_or_else(|| {
        Failure::CouldNotRun(format!(
            "instruction {} of {path:?} is no access through an address; give shader {} as it was before instrumenting",
            record.instruction, record.shader_id
        ))
    })?;
    Ok(Fault { record, code: Some(instruction_text(access, names)), location: lines.locate(module, access.id()) })
}

fn to_json(Fault { record, code, location }: &Fault) -> serde_json::Value {
    let source =
        |at: &SourceLocation| json!({ "file": at.file, "line": at.line, "column": at.column, "text": at.text });
    json!({
        "message": record.to_string(),
        "shader_id": record.shader_id,
        "instruction": record.instruction,
        "code": code,
        "stage": record.stage,
        "invocation": record.invocation,
        // Many readers round numbers past 2^53.
        "address": format!("{:#x}", record.address),
        "length": record.length,
        "alignment": record.alignment,
        "out_of_bounds": record.out_of_bounds,
        "misaligned": record.misaligned,
        "source": location.as_ref().map(source),
    })
}

/// One bad index usually fails in many invocations, so like records share a diagnostic.
fn human(faults: &[Fault], dropped: u32) -> String {
    let mut alike = BTreeMap::<_, Vec<&Fault>>::new();
    for fault in faults {
        let Record { shader_id, instruction, kind, out_of_bounds, misaligned, .. } = *fault.record;
        alike.entry((shader_id, instruction, kind as u32, out_of_bounds, misaligned)).or_default().push(fault);
    }
    let mut groups: Vec<Group> = alike.values().map(|faults| diagnostic(faults[0], faults.len() - 1)).collect();
    if dropped > 0 {
        let message = format!("the record buffer overflowed; faults that it had no room for: {dropped}");
        groups.push(Group::with_title(Level::ERROR.primary_title(message)));
    }
    let colored = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    let renderer = if colored { Renderer::styled() } else { Renderer::plain() };
    groups.into_iter().map(|group| renderer.render(&[group]) + "\n\n").collect()
}

fn diagnostic<'a>(Fault { record, code, location }: &'a Fault, others: usize) -> Group<'a> {
    let mut group = Group::with_title(Level::ERROR.primary_title(record.to_string()));
    if let Some(SourceLocation { file, line, column, text }) = location {
        let (file, line, column) = (escaped(file), *line as usize, *column as usize);
        group = match text {
            Some(text) => {
                let shown = |part: &str| escaped(&part.replace('\t', "    "));
                let at_column = column.checked_sub(1).and_then(|before| text.char_indices().nth(before));
                let start = at_column.map_or(text.len() - text.trim_start().len(), |(start, _)| start);
                let mark = AnnotationKind::Primary
                    .span(shown(&text[..start]).len()..shown(&text[..text.trim_end().len().max(start)]).len());
                group.element(Snippet::source(shown(text)).path(file).line_start(line).annotation(mark))
            }
            None => group.element(Origin::path(file).line(line).char_column(column.max(1))),
        };
    }
    let code = code.as_deref().unwrap_or("its module was not given");
    let place = format!("shader {}, instruction {}: {code}", record.shader_id, record.instruction);
    let repeats = (others > 0).then(|| format!("further records like this: {others}"));
    group.elements(
        [place, record.describe_invocation()].into_iter().chain(repeats).map(|note| Level::NOTE.message(note)),
    )
}
