//! The built-in passes.

mod branches;
mod declarations;
mod functions;
mod instructions;
mod members;
mod operands;
mod rewrite;
mod unused;
mod view;

use rewrite::Rewrite;
use view::View;

use super::{Pass, Site, Stage};
use crate::edit::Module;

/// One row of the table of passes.
struct Row {
    name: &'static str,
    stage: Stage,
    guesses: bool,
    sites: fn(&View) -> Vec<Site>,
    apply: fn(&mut Rewrite, &[Site]),
}

struct BuiltIn {
    row: Row,
    allow_undef: bool,
}

pub(super) fn built_in(allow_undef: bool) -> Vec<Box<dyn Pass>> {
    use Stage::{Cleanup, Coarse, Fine};
    let guess = |name, stage, sites, apply| Row { name, stage, guesses: true, sites, apply };
    let sure = |name, stage, sites, apply| Row { name, stage, guesses: false, sites, apply };
    let rows = [
        guess("remove entry points with their code", Coarse, declarations::entry_points, unused::remove_entry_points),
        sure("remove what is unused", Coarse, unused::sites, unused::remove),
        guess("remove instructions", Coarse, instructions::sites, instructions::slice),
        sure("remove what is unused", Cleanup, unused::sites, unused::remove),
        guess("remove all control flow", Cleanup, functions::branching, functions::straighten),
        guess("inline functions", Cleanup, functions::called_once, functions::inline),
        guess("remove parameters", Cleanup, functions::parameters, functions::remove_parameters),
        guess("remove struct members", Cleanup, members::sites, members::remove),
        guess("remove optional operands", Cleanup, operands::optional, operands::remove_optional),
        guess("zero composite constants", Cleanup, operands::composite_constants, operands::zero),
        guess("remove declarations", Cleanup, declarations::sites, declarations::remove),
        guess("collapse constructs", Fine, branches::constructs, branches::collapse),
        guess("fold branches", Fine, branches::choices, branches::fold),
        guess("turn loops into selections", Fine, branches::loops, branches::unloop),
        guess("return early", Fine, branches::exits, branches::return_early),
        guess("remove switch cases", Fine, branches::cases, branches::remove_cases),
        guess("remove unreachable blocks", Fine, branches::functions, branches::remove_unreachable),
        sure("merge blocks", Fine, branches::jumps, branches::merge_blocks),
        guess("remove calls", Fine, instructions::calls, instructions::remove_calls),
        guess("remove entry points", Fine, declarations::entry_points, declarations::remove_entry_points),
        guess("remove instructions with their users", Fine, instructions::used, instructions::remove_with_users),
        guess("bypass instructions", Fine, instructions::bypassable, instructions::bypass),
        guess("replace operands with constants", Fine, operands::replaceable, operands::to_constants),
        guess("replace operands with earlier values", Fine, operands::dominated, operands::to_dominating),
    ];
    let passes = rows.into_iter().map(|row| Box::new(BuiltIn { row, allow_undef }) as Box<dyn Pass>);
    passes.chain([Box::new(CompactIds) as Box<dyn Pass>]).collect()
}

impl Pass for BuiltIn {
    fn name(&self) -> &str {
        self.row.name
    }

    fn sites(&self, module: &Module) -> Vec<Site> {
        (self.row.sites)(&View::new(module, self.allow_undef))
    }

    fn apply(&self, module: &mut Module, sites: &[Site]) {
        let view = View::new(module, self.allow_undef);
        let mut rewrite = Rewrite::new(&view);
        (self.row.apply)(&mut rewrite, sites);
        if let Ok(rewritten) = rewrite.finish() {
            *module = rewritten;
        }
    }

    fn stage(&self) -> Stage {
        self.row.stage
    }

    fn guesses(&self) -> bool {
        self.row.guesses
    }
}

/// Runs last, so that a test can look for the input's ids.
struct CompactIds;

impl Pass for CompactIds {
    fn name(&self) -> &str {
        "compact ids"
    }

    fn sites(&self, _: &Module) -> Vec<Site> {
        vec![Site::at(0)]
    }

    fn apply(&self, module: &mut Module, _: &[Site]) {
        module.compact_ids();
    }

    fn stage(&self) -> Stage {
        Stage::Last
    }
}
