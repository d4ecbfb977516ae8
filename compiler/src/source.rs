//! Rule files as text, and mistakes that point into them.

use std::io;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::folder::{explained, walk};
use crate::ir::Span;
use crate::syntax::Parses;

/// Reads UTF-8, or what a byte-order mark announces.
pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&std::fs::read(path)?).0.into_owned())
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct RuleFile {
    /// The path within its folder, with `/`. A later file with the same name replaces an earlier one.
    pub name: String,
    /// The path to show.
    pub path: String,
    pub text: String,
}

impl RuleFile {
    /// Every `.ron` file under `folder`, sorted by name.
    pub fn read_folder(folder: &Path) -> io::Result<Vec<Self>> {
        let mut files = Vec::new();
        let hidden =
            |entry: &walkdir::DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in walk(folder).into_iter().filter_entry(|entry| !hidden(entry)) {
            let path = entry.map_err(explained)?.into_path();
            if path.extension().is_some_and(|extension| extension == "ron") {
                let parts = path.strip_prefix(folder).unwrap_or(&path).iter();
                let name = parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
                files.push(Self { name, path: path.display().to_string(), text: read_text(&path)? });
            }
        }
        files.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(files)
    }
}

/// Files that can use the names of the layers before their own, and declare those names anew.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Layer {
    /// With the grammar and the language itself.
    Facts,
    Rules,
    /// What folders add to the built-in rules.
    Additions,
}

/// The files in one string, so that any slice of it knows its own place.
pub struct Sources {
    text: String,
    files: Vec<(String, Range<usize>)>,
    /// Where each [`Layer`] ends.
    ends: [u32; 3],
    pub parses: Parses,
}

/// A place in one rule file.
pub struct Location<'s> {
    pub path: &'s str,
    /// The whole file.
    pub text: &'s str,
    pub range: Range<usize>,
}

impl Location<'_> {
    pub fn line(&self) -> usize {
        self.text[..self.range.start].matches('\n').count() + 1
    }
}

impl Sources {
    /// The files of each [`Layer`].
    pub fn new(layers: [&[&RuleFile]; 3]) -> Self {
        let length: usize = layers.into_iter().flatten().map(|file| file.text.len() + 1).sum();
        let (mut text, mut files) = (String::with_capacity(length + 1), Vec::new());
        // Offset 0 is left unused, for the empty span.
        text.push('\n');
        let ends = layers.map(|layer| {
            for file in layer {
                files.push((file.path.clone(), text.len()..text.len() + file.text.len()));
                text.extend([&file.text, "\n"]);
            }
            text.len() as u32
        });
        Self { text, files, ends, parses: Parses::default() }
    }

    /// The layer that a slice is written in. Any other string is of the lowest.
    pub fn layer(&self, slice: &str) -> Layer {
        let start = self.span(slice).0;
        [Layer::Facts, Layer::Rules, Layer::Additions][self.ends.partition_point(|&end| end <= start)]
    }

    /// The highest layer that has a file.
    pub fn top_layer(&self) -> Layer {
        self.layer(self.files().last().unwrap_or_default())
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(_, range)| &self.text[range.clone()])
    }

    /// The place of a slice of one of the files. Any other string gets the empty span.
    pub fn span(&self, slice: &str) -> Span {
        let start = slice.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr());
        if start < self.text.len() { Span(start as u32, (start + slice.len()) as u32) } else { Span::default() }
    }

    pub fn text(&self, span: Span) -> &str {
        &self.text[span.0 as usize..span.1 as usize]
    }

    pub fn locate(&self, span: Span) -> Option<Location<'_>> {
        let (start, end) = (span.0 as usize, span.1 as usize);
        let (path, file) = self.files.iter().find(|(_, file)| file.start <= start && start <= file.end)?;
        Some(Location {
            path,
            text: &self.text[file.clone()],
            range: start - file.start..end.min(file.end) - file.start,
        })
    }

    /// `path:line`.
    pub fn cite(&self, span: Span) -> String {
        self.locate(span).map_or(String::new(), |at| format!("{}:{}", at.path, at.line()))
    }

    /// The line on which `span` starts.
    pub fn line(&self, span: Span) -> &str {
        self.item(span).lines().next().unwrap_or_default()
    }

    /// The source from the start of the line that holds `span`, to where the brackets that open there are closed.
    pub fn item(&self, span: Span) -> &str {
        let rest = &self.text[self.text[..span.0 as usize].rfind('\n').map_or(0, |newline| newline + 1)..];
        let (mut depth, mut quoted, mut length) = (0, false, 0);
        for line in rest.split_inclusive('\n') {
            for (at, byte) in line.bytes().enumerate() {
                match byte {
                    b'"' => quoted = !quoted,
                    b'/' if !quoted && line[at..].starts_with("//") => break,
                    b'(' | b'[' if !quoted => depth += 1,
                    b')' | b']' if !quoted => depth -= 1,
                    _ => {}
                }
            }
            length += line.len();
            if depth <= 0 && !quoted {
                break;
            }
        }
        rest[..length].trim_end()
    }

    /// Each place where `name` stands as a whole word.
    pub fn mentions(&self, name: &str) -> impl Iterator<Item = Span> {
        let is_letter = |c: char| c.is_alphanumeric() || c == '_';
        let alone = move |&(at, _): &(usize, &str)| {
            !self.text[..at].ends_with(is_letter) && !self.text[at + name.len()..].starts_with(is_letter)
        };
        self.text.match_indices(name).filter(alone).map(|(_, found)| self.span(found))
    }

    /// Draws a mistake with its file, line, column and snippet.
    pub fn render(&self, mistake: &Mistake, level: Level, renderer: &Renderer) -> String {
        let snippet = |span: Span, kind: AnnotationKind, label: Option<&'static str>| {
            let place = self.locate(span)?;
            Some(Snippet::source(place.text).path(place.path).annotation(kind.span(place.range).label(label)))
        };
        let group = (level.primary_title(&mistake.message))
            .elements(snippet(mistake.span, AnnotationKind::Primary, None))
            .elements(mistake.related.and_then(|(span, label)| snippet(span, AnnotationKind::Context, Some(label))))
            .elements(mistake.help.iter().map(|help| Level::HELP.message(help)));
        renderer.render(&[group])
    }

    /// Draws each mistake as an error, without colour.
    pub fn render_errors(&self, mistakes: &[Mistake]) -> String {
        mistakes.iter().map(|mistake| self.render(mistake, Level::ERROR, &Renderer::plain()) + "\n\n").collect()
    }
}

/// Something wrong in a rule file.
#[derive(Clone, Debug, PartialEq)]
pub struct Mistake {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
    pub related: Option<(Span, &'static str)>,
}

impl Mistake {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: None, related: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn related(self, span: Span, label: &'static str) -> Self {
        Self { related: Some((span, label)), ..self }
    }

    /// Offers the known name that is nearest to `name`.
    pub fn nearest(self, name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        const MOST_COMPARED: usize = 100;
        let name: String = name.to_lowercase().chars().take(MOST_COMPARED).collect();
        let distance = |other: &str| (strsim::damerau_levenshtein(&name, &other.to_lowercase()), other.to_owned());
        match known.into_iter().map(|other| distance(other.as_ref())).min() {
            Some((_, nearest)) => self.help(format!("the nearest name is `{nearest}`")),
            None => self,
        }
    }
}
