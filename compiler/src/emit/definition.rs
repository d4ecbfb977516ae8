//! Emits a definition as a function.

use codegen::Function;

use super::expression::{Printer, constant};
use super::{function, rust_type};
use crate::ir::{CacheKey, Def, Expr, Node, Ty};

/// A definition of at most this many nodes may be inlined into its callers.
const INLINE_NODES: usize = 48;

/// A cached definition gives nothing in a module that fails one of `tests`.
pub fn of(printer: &mut Printer, name: &str, def: &Def, tests: &[String]) -> Function {
    let mut function = function(name);
    for (slot, ty) in def.parameters.iter().enumerate() {
        function.arg(format!("v{slot}"), rust_type(ty.repr()));
    }
    let (repr, body) = (def.body.ty.repr(), printer.print(&def.body));
    function.ret(rust_type(repr));
    let Some(cache) = def.cache else {
        let mut nodes = 0;
        def.body.walk(&mut |_| nodes += 1);
        if nodes <= INLINE_NODES {
            function.attr("inline");
        }
        function.line(body);
        return function;
    };
    let mut argument = |(slot, ty): (u16, &Ty)| printer.raw(&Expr::new(Node::Local(slot), ty.clone()));
    let arguments: Vec<String> = (0..).zip(&def.parameters).map(&mut argument).collect();
    let place = match def.cache_key() {
        CacheKey::Module => format!("m.for_module({cache})"),
        CacheKey::Type => format!("m.for_type({cache}, v0)"),
        CacheKey::Arguments => format!("m.for_arguments({cache}, &[{}])", arguments.join(", ")),
    };
    // The body is a function of its own, so that it is compiled once however often the look-up is inlined.
    let parameters: String =
        (0..).zip(&def.parameters).map(|(slot, ty)| format!("v{slot}: {}, ", rust_type(ty.repr()))).collect();
    let names: String = (0..def.parameters.len()).map(|slot| format!("v{slot}, ")).collect();
    function.attr("inline");
    function
        .line(format!("#[inline(never)] fn fill<'f>(f: &View<'f>, m: &Memo<'f>, place: &Cell<i64>, {parameters}) {{"));
    let (on_cycle, recursive, result) = (def.on_cycle, def.recursive, rust_type(repr));
    function.line(format!("m.fill(place, {on_cycle}, {recursive}, || -> {result} {{ {body} }}) }}"));
    if !tests.is_empty() {
        function.line(format!("if !({}) {{ return {}; }}", tests.join(" && "), constant(repr.absent(), repr)));
    }
    function.line(format!("let place = {place};"));
    function.line(format!("if Memo::lacks(place) {{ cold_path(); fill(f, m, place, {names}); }} m.load(place)"));
    function
}
