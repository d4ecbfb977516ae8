//! Assembles operands, as the grammar prescribes.

use super::assemble::{Assembler, Import};
use super::error::{AssembleError, Parsed};
use super::lexer::{Lexer, Token};
use super::number::{NumberType, parse_word};
use crate::binary::string_bytes;
use crate::grammar::{Category, Enumerant, ExtendedSet, Form, Kind, Op, OperandSpec, Quantifier};

impl<'s> Assembler<'s> {
    pub(super) fn operands(&mut self, specs: &[OperandSpec]) -> Parsed {
        for spec in specs {
            match spec.quantifier {
                Quantifier::One => self.operand(spec)?,
                Quantifier::Optional if self.has_operand() => self.operand(spec)?,
                Quantifier::Optional => {}
                Quantifier::Many => {
                    while self.has_operand() {
                        self.operand(spec)?;
                    }
                }
            }
            // The embedded operation has brought its own operands.
            if spec.kind == Kind::LiteralExtInstInteger {
                break;
            }
        }
        Ok(())
    }

    #[inline]
    fn has_operand(&self) -> bool {
        !self.unchecked && self.lexer.at_operand()
    }

    #[inline]
    fn operand(&mut self, spec: &OperandSpec) -> Parsed {
        let Category::Pair(first, second) = spec.kind.category() else {
            return self.required(Some(spec), spec.kind);
        };
        self.required(Some(spec), first)?;
        // An odd number of ids is left for validation to report.
        if first == second && !self.has_operand() { Ok(()) } else { self.required(Some(spec), second) }
    }

    /// Reads one operand of `kind`. The result type has no `spec`.
    #[inline]
    pub(super) fn required(&mut self, spec: Option<&OperandSpec>, kind: Kind) -> Parsed {
        if self.unchecked {
            return Ok(());
        }
        if !self.lexer.at_operand() {
            return Err(self.missing(spec.map_or("type", OperandSpec::name), kind));
        }
        if self.lexer.current.text.starts_with('!') {
            self.unchecked = true;
            return self.unchecked_operand();
        }
        let token = self.lexer.bump();
        match kind.category() {
            Category::Id => self.id(token),
            Category::Word if kind == Kind::LiteralExtInstInteger => self.extended_instruction(token),
            Category::Word if kind == Kind::LiteralSpecConstantOpInteger => self.spec_constant_operation(token),
            Category::Word | Category::Pair(..) => self.number(token, NumberType::of_kind(kind)),
            Category::Number => self.number(token, self.literal_type(token)?),
            Category::Text if self.op == Op::ExtInstImport => self.import(token),
            Category::Text => self.string(token),
            Category::Value => {
                let enumerant = self.enumerant(kind, token)?;
                self.words.push(enumerant.value());
                self.operands(enumerant.parameters())
            }
            Category::Mask => self.mask(kind, token),
        }
    }

    #[cold]
    fn missing(&self, name: &str, kind: Kind) -> Box<AssembleError> {
        let next = self.lexer.current;
        let embeddable = Op::from_name(next.text).and_then(|op| Op::spec_constant(op.number())).is_some();
        if kind == Kind::LiteralSpecConstantOpInteger && embeddable {
            return next.error(format!("OpSpecConstantOp names its operation without `Op`: `{}`", &next.text[2..]));
        }
        let message = format!("{} ends before its operand `{name}` ({})", self.op.name(), kind.name());
        Token { text: "", start: self.lexer.previous_end }.error(message)
    }

    #[inline]
    pub(super) fn id(&mut self, token: Token<'s>) -> Parsed {
        let Some(name) = token.text.strip_prefix('%') else {
            return Err(token.error(format!("expected an id, which starts with `%`, found {token}")));
        };
        let invalid = || token.error(format!("{token} is not an id: only letters, digits and `_` may follow the `%`"));
        self.words.push(self.ids.id(name).ok_or_else(invalid)?);
        Ok(())
    }

    fn number(&mut self, token: Token, ty: NumberType) -> Parsed {
        ty.encode(token.text, &mut self.words).map_err(|fault| token.error(format!("{token} {fault}")))
    }

    /// The type of a constant's literal, or of a case of OpSwitch.
    fn literal_type(&self, token: Token) -> Parsed<NumberType> {
        let first = self.words.get(self.start + 1).copied().unwrap_or_default();
        let number = |ty: u32| self.types.get(&ty).copied().flatten();
        let (found, needed) = match self.op {
            Op::Switch => (
                number(self.value_types.get(first)).filter(|ty| matches!(ty, NumberType::Integer { .. })),
                "the selector must be an integer scalar that is defined earlier",
            ),
            _ => (number(first), "the result type must be an earlier OpTypeInt or OpTypeFloat"),
        };
        found.ok_or_else(|| token.error(format!("{token} has no width: {needed}")))
    }

    fn string(&mut self, token: Token) -> Parsed {
        let Some(opened) = token.text.strip_prefix('"') else {
            return Err(token.error(format!("expected a string in double quotes, found {token}")));
        };
        let unclosed = || Token { text: "\"", ..token }.error("this string does not end with a `\"`".to_owned());
        let body = opened.strip_suffix('"').ok_or_else(unclosed)?;
        if body.contains('\0') {
            return Err(token.error("a string cannot hold a zero byte".to_owned()));
        }
        // Where the file's own lines end in CRLF, so do those inside its strings.
        let crlf =
            body.contains("\r\n") && *self.crlf_lines.get_or_insert_with(|| Lexer::has_crlf_lines(self.lexer.source));
        let unix = crlf.then(|| body.replace("\r\n", "\n"));
        let mut rest = unix.as_deref().unwrap_or(body);

        let start = self.words.len();
        self.words.resize(start + rest.len() / 4 + 1, 0);
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.words[start..]);
        let mut length = 0;
        let mut append = |text: &str| {
            bytes[length..length + text.len()].copy_from_slice(text.as_bytes());
            length += text.len();
        };
        while let Some((plain, escaped)) = rest.split_once('\\') {
            let kept = escaped.chars().next().ok_or_else(unclosed)?.len_utf8();
            append(plain);
            append(&escaped[..kept]);
            rest = &escaped[kept..];
        }
        append(rest);
        self.words.truncate(start + length / 4 + 1);
        Ok(())
    }

    fn import(&mut self, token: Token) -> Parsed {
        self.string(token)?;
        let name = string_bytes(&self.words[self.start + 2..]);
        let set = ExtendedSet::from_import(name);
        let non_semantic = name.starts_with(ExtendedSet::NON_SEMANTIC.as_bytes());
        if set.is_none() && !non_semantic {
            let name = Token { text: &token.text[1..token.text.len() - 1], start: token.start + 1 };
            return Err(name.unknown("an extended instruction set", ExtendedSet::all().map(ExtendedSet::import)));
        }
        match self.imports.insert(self.words[self.start + 1], Import { set, non_semantic }) {
            Some(_) => Err(token.error("the result of this import already names another".to_owned())),
            None => Ok(()),
        }
    }

    fn enumerant(&mut self, kind: Kind, token: Token<'s>) -> Parsed<Enumerant> {
        if let Some(&known) = self.enumerants.get(&(kind, token.text)) {
            return Ok(known);
        }
        let names = || kind.enumerants().flat_map(Enumerant::names);
        let unknown = || token.unknown(&format!("a name of {}", kind.name()), names());
        let enumerant = kind.enumerant_named(token.text).ok_or_else(unknown)?;
        self.enumerants.insert((kind, token.text), enumerant);
        Ok(enumerant)
    }

    fn mask(&mut self, kind: Kind, token: Token<'s>) -> Parsed {
        let (mut mask, mut start) = (0, token.start);
        for text in token.text.split('|') {
            if text.is_empty() {
                return Err(token.error(format!("{token} needs a name on each side of `|`, with no spaces")));
            }
            mask |= self.enumerant(kind, Token { text, start })?.value();
            start += text.len() + 1;
        }
        self.words.push(mask);
        while mask != 0 {
            self.operands(kind.enumerant(1 << mask.trailing_zeros()).map_or(&[], Enumerant::parameters))?;
            mask &= mask - 1;
        }
        Ok(())
    }

    fn extended_instruction(&mut self, token: Token<'s>) -> Parsed {
        let no_set = || token.error(format!("the id before {token} is not an earlier OpExtInstImport"));
        let Import { set, non_semantic } = *self.words.last().and_then(|id| self.imports.get(id)).ok_or_else(no_set)?;
        let ops = || set.into_iter().flat_map(ExtendedSet::ops);
        let known = set.and_then(|_| self.ops.get(&(set, token.text)).copied());
        if let Some(op) = known.or_else(|| ops().find(|op| op.names().any(|name| name == token.text))) {
            if known.is_none() {
                self.ops.insert((set, token.text), op);
            }
            self.words.push(op.number());
            self.operands(op.operands())?;
        } else {
            let what = if non_semantic { "an instruction's number, or a known name" } else { "in the imported set" };
            let number = token.text.parse().ok().filter(|_| non_semantic);
            self.words.push(number.ok_or_else(|| token.unknown(what, ops().flat_map(Op::names)))?);
        }
        while non_semantic && self.has_operand() {
            self.required(None, Kind::IdRef)?;
        }
        Ok(())
    }

    fn spec_constant_operation(&mut self, token: Token) -> Parsed {
        let names = || Op::all().filter(|op| op.form() == Form::SpecConstant).map(|op| &op.name()[2..]);
        let op = Op::from_name(&format!("Op{}", token.text)).and_then(|op| Op::spec_constant(op.number()));
        let op = op.ok_or_else(|| token.unknown("an operation that OpSpecConstantOp can perform", names()))?;
        self.words.push(op.number());
        self.operands(op.operands())
    }

    /// Reads an operand that the grammar says nothing about, going by how it looks.
    pub(super) fn unchecked_operand(&mut self) -> Parsed {
        let token = self.lexer.bump();
        match token.text.as_bytes() {
            [b'!', ..] => {
                let invalid = || token.error(format!("{token} is not `!` and an unsigned 32-bit integer"));
                self.words.push(parse_word(&token.text[1..]).ok_or_else(invalid)?);
                Ok(())
            }
            [b'%', ..] => self.id(token),
            [b'"', ..] => self.string(token),
            _ if token.text.contains('.') => self.number(token, NumberType::FLOAT),
            [b'-', ..] => self.number(token, NumberType::SIGNED),
            [b'0'..=b'9' | b'+', ..] => self.number(token, NumberType::UNSIGNED),
            _ => Err(token.error(format!(
                "after a `!` word or OpUnknown, only numbers, strings, ids and `!` words may follow, not {token}"
            ))),
        }
    }
}
