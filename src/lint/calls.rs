//! A call of a child module finds its folder, and gives it the inputs and providers that it needs.

use rustc_hash::FxHashSet;

use super::context::{Context, Findings};
use crate::addr::{Address, Kind};
use crate::base::diagnostic::{Code, Diagnostic, listed};
use crate::base::{Engine, spelling, url};
use crate::config::{Argument, Callee, Item, Module, ModuleCall, Object, Source};
use crate::syntax::ExprKind;

pub fn check<'a>(context: &Context<'_, 'a>, findings: &mut Findings) {
    for call in context.module.all(Kind::Module) {
        findings.extend(call.stage(), source(context, call));
        findings.extend(call.stage(), remote_source(context, call));
    }
    for callee in &context.node.callees {
        let Callee { call, written, .. } = callee;
        let Some(decoded) = call.call() else { continue };
        let mut fail = |diagnostic| findings.push(call.stage(), diagnostic);
        let place = written.place();
        match (callee.source, callee.child) {
            (Source::Outside, _) if written.unit.file.source().name.contains(':') => {
                fail(Diagnostic::error(Code::OutsideProject, place, "this source leads out of its library"))
            }
            (Source::Outside, _) => fail(
                Diagnostic::error(
                    Code::OutsideProject,
                    place,
                    "this module lies outside the project, so the blueprint cannot hold a copy",
                )
                .help("move it into the project, or call it by a registry or git address"),
            ),
            (Source::Folder(_), None) => {}
            (_, None) => fail(Diagnostic::error(
                Code::MissingFile,
                place,
                format!("the folder of `{}` does not exist", call.address),
            )),
            (_, Some(child)) => {
                if let Some(version) =
                    decoded.version.filter(|it| !context.is_legacy() && !callee.is_remote && is_set(it))
                {
                    fail(Diagnostic::error(
                        Code::UnknownArgument,
                        version.place(),
                        "a local module takes no `version`",
                    ));
                }
                inputs(call, decoded, context.tree[child].module, &mut fail);
                providers(call, decoded, context.tree[child].module, &mut fail);
            }
        }
    }
}

fn is_set(version: &Argument) -> bool {
    version.expr.first_non_constant().is_none() && !matches!(version.expr.unwrapped().kind, ExprKind::Null)
}

fn remote_source(context: &Context, call: &Object) -> Option<Diagnostic> {
    let written = call.call()?.source?;
    let text = written.expr.as_str().filter(|text| !text.starts_with('.'))?;
    let is_address =
        text.contains("::") || text.contains("://") || ["git@", "github.com/"].iter().any(|it| text.starts_with(it));
    if let Some(version) = call.call()?.version.filter(|it| is_address && is_set(it) && !context.is_legacy()) {
        let error =
            Diagnostic::error(Code::UnknownArgument, version.place(), "only a module of a registry takes a `version`");
        return Some(error.help("for git, name a tag in the source, as in `?ref=v1.2.0`"));
    }
    let warning = || {
        Diagnostic::warning(Code::CommittedSecret, written.place(), "this source holds a credential, and is committed")
    };
    url::has_login(text).then(|| warning().help("leave it to git's credential helper, or to `.netrc`"))
}

fn source<'a>(context: &Context<'_, 'a>, call: &Object<'a>) -> Option<Diagnostic> {
    if call.call()?.source.is_none() {
        return Some(Diagnostic::error(
            Code::MissingArgument,
            call.place(),
            format!("`{}` needs a `source`", call.address),
        ));
    }
    let mut early = call.uses.iter().filter(|found| matches!(found.argument, "source" | "version"));
    early.find_map(|found| {
        let target = context.module.get(found.address()?)?;
        let (code, message) = match target.address.kind {
            Kind::Variable if context.module.binding(target.address).is_some() => (
                Code::InvalidInput,
                "a module's source is needed before anything is evaluated, so it cannot come from a bound variable",
            ),
            Kind::Variable if !context.engine().allows(Engine::OpenTofu) && !target.variable()?.is_const => {
                (Code::EngineMismatch, "only OpenTofu takes a module's source from a variable that is not `const`")
            }
            Kind::Variable | Kind::Local => return None,
            _ => (Code::InvalidReference, "a module's source may use only variables and locals"),
        };
        Some(Diagnostic::error(code, found.place(), message))
    })
}

fn inputs(call: &Object, decoded: &ModuleCall, child: &Module, fail: &mut dyn FnMut(Diagnostic)) {
    let mut meant = FxHashSet::default();
    for Item { unit, name, span, .. } in decoded.inputs.iter().filter(|input| input.value().is_some()) {
        if child.get(Address::new(Kind::Variable, name)).is_none() && !child.might_declare(name) {
            let nearest = spelling::nearest(name, child.names(Kind::Variable));
            meant.extend(nearest);
            let message = format!("`{}` has no variable `{name}`", call.address);
            let help = nearest.map(|nearest| format!("did you mean `{nearest}`?"));
            fail(Diagnostic::error(Code::UnknownArgument, unit.place(*span), message).help_if(help));
        }
    }
    let missing: Vec<&str> = child
        .all(Kind::Variable)
        .filter(|object| object.variable().is_some_and(|variable| variable.is_required))
        .map(|variable| variable.address.name)
        .filter(|name| decoded.input(name).is_none() && !meant.contains(name) && !child.might_declare(name))
        .collect();
    if !missing.is_empty() {
        fail(Diagnostic::error(
            Code::MissingArgument,
            call.place(),
            format!("`{}` needs a value for {}", call.address, listed(missing)),
        ));
    }
}

fn providers(call: &Object, decoded: &ModuleCall, child: &Module, fail: &mut dyn FnMut(Diagnostic)) {
    let passed = decoded.passed();
    let is_missing = |alias: &Address| {
        !alias.name.is_empty() && child.get(*alias).is_none() && !passed.iter().any(|passed| passed.inner == *alias)
    };
    let used = child.uses().filter_map(|(_, found)| found.address()).filter(|address| address.kind == Kind::Provider);
    let mut missing: Vec<Address> = child
        .settings
        .aliases()
        .chain(used)
        .filter(|alias| is_missing(alias) && !child.might_declare(alias.name))
        .collect();
    missing.sort();
    missing.dedup();
    for alias in missing {
        let message = format!("`{}` needs the provider configuration `{alias}`", call.address);
        let help = format!("pass one in: `providers = {{ {alias} = {} }}`", alias.type_name);
        fail(Diagnostic::error(Code::MissingArgument, call.place(), message).help(help));
    }
}
