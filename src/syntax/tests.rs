use std::sync::Arc;

use super::*;
use crate::base::source::Source;

fn read(text: &str, dialect: Dialect) -> (Arc<Source>, Parsed) {
    let source = Arc::new(Source::decode("main.tf", text.into()));
    let parsed = parse(&source, dialect);
    (source, parsed)
}

/// The source text at the span of every name in a file that must parse.
fn names(text: &str) -> Vec<String> {
    let (source, parsed) = read(text, Dialect::Current);
    assert!(parsed.diagnostics.is_empty(), "{:?}", parsed.diagnostics);
    let mut found = Vec::new();
    parsed.body.each_value(&mut |value| {
        value.each_node(&mut |node| found.extend(node.as_path().map(|_| source.slice(node.span).to_owned())));
    });
    found
}

fn errors(text: &str, dialect: Dialect) -> Vec<String> {
    let (_, parsed) = read(text, dialect);
    parsed.diagnostics.iter().map(|found| format!("{}: {}", found.place.start().line, found.code)).collect()
}

#[test]
fn forms_that_hcl_edit_refuses_keep_their_references() {
    assert_eq!(names("\u{feff}a = var.x\r\n"), ["var.x"]);
    assert_eq!(
        names("a = { k = var.x, k = var.y\n(var.k) = 1 # é\n(var.k) : 2 }"),
        ["var.x", "var.y", "var.k", "var.k"]
    );
    assert_eq!(names("a = { for k, v in var.x\n.y : k =>\nv\n? 1\n: var.z }"), ["var.x\n.y", "k", "v", "var.z"]);
    assert_eq!(names("a = <<T\n%{ if var.x\n&& var.y }!%{ endif }\nT\n"), ["var.x", "var.y"]);
    assert_eq!(names("a = <<END\nx\nEND AS ${var.x}\n  END, too\nEND\n"), ["var.x"]);
    assert_eq!(names("b {\na = <<E\nE\nb = var.x\nc = <<E\n${var.y}\nE\n}"), ["var.x", "var.y"]);
    assert_eq!(names("a = b.c.*\n"), ["b.c.*"]);
    assert_eq!(names("a = (!\nvar.x)"), ["var.x"]);
    assert_eq!(names("a = { k = <<E\n${var.x}\nE\n  var.c ? \"a\" : \"b\" : var.y }"), ["var.x", "var.c", "var.y"]);
}

#[test]
fn a_directive_with_no_end_is_named() {
    let message = |text| read(text, Dialect::Current).1.diagnostics.into_iter().next().map(|found| found.message);
    assert_eq!(message("b {\na = \"%{if x}a\"\n}\n").unwrap(), "this `if` directive has no `%{ endif }`");
    let nested = "a = <<T\n%{~ for x in y }%{ if x }${\"a\"}%{ else }%{\nendif }\nT\n";
    assert_eq!(message(nested).unwrap(), "this `for` directive has no `%{ endfor }`");
    assert_eq!(message(&nested.replace("\nT", "%{ endfor }\nT")), None);
}

#[test]
fn formatting_for_terraform_0_11_takes_no_text_for_a_directive() {
    let new = canonical("main.tf", b"a=\"%{ IP:client }  %{+YYYY}\"\n", Style::SpacingOnly).unwrap();
    assert_eq!(new, "a = \"%{ IP:client }  %{+YYYY}\"\n");
}

#[test]
fn a_string_keeps_the_text_that_masking_hides() {
    let (_, parsed) =
        read("b \"é l\" \"m\"{\n  a = { \"k y\" = \"v $ %\", n = \"\\\"\" , e = \"$${\" }\n}\n", Dialect::Current);
    let block = &parsed.body.blocks[0];
    let field = |name| block.body.value("a").and_then(|object| object.field(name)?.as_str());
    assert_eq!((block.label(0), block.label(1)), ("é l", "m"));
    assert_eq!([field("k y"), field("n"), field("e")], [Some("v $ %"), Some("\""), Some("${")]);
}

#[test]
fn a_heredoc_keeps_the_text_that_masking_hides() {
    let (_, parsed) = read("a = <<-END\n    END AS x\n      $${y}\n    END\n", Dialect::Current);
    assert_eq!(parsed.body.value("a").and_then(Expr::as_str), Some("END AS x\n  ${y}\n"));
}

#[test]
fn forms_that_only_hcl_edit_accepts_are_refused() {
    for text in [
        "a = x.0.1",
        "a = \"x\ny\"",
        "a = f()\n+ 1",
        "a = [1] +\n2",
        "a = [<<E\nx\nE]",
        "a = { b = f()\n.c }",
        "a = x.\ny",
        "a = {for=2}",
        "a = {for:2}",
        "a = {for.b=2}",
        "a = {for(b)=2}",
        "a = \"${{\nfor[0]=2}}\"",
    ] {
        assert_eq!(errors(text, Dialect::Current).len(), 1, "{text}");
    }
}

#[test]
fn an_error_costs_one_block() {
    let text = "variable \"a\" {\n  x = = 1\n}\nvariable \"b\" {}\nlocals {\n  y = \"open\n}\nvariable \"c\" {}\noutput \"o\" {\n  }\n  value = 1\n}\n";
    assert_eq!(errors(text, Dialect::Current), ["2: syntax", "6: syntax", "12: syntax"]);
    let (_, parsed) = read(text, Dialect::Current);
    assert_eq!(parsed.body.blocks.iter().map(|block| block.label(0)).collect::<Vec<_>>(), ["b", "c"]);
    assert!(parsed.body.attributes.is_empty());
}

#[test]
fn a_repeated_argument_does_not_hide_its_block() {
    let (_, parsed) = read("b {\n  é = 1\n  é = 2\n  é = 3\n}\n", Dialect::Current);
    assert_eq!(parsed.diagnostics.len(), 2);
    assert_eq!(parsed.body.blocks[0].body.attributes.len(), 3);
}

#[test]
fn each_dialect_names_the_syntax_of_the_other() {
    for text in ["b { x = 1, y = 2 }", "b {\n  \"k\" = 1\n}", "b {\n  x = 0x1F\n}", "b {\n  x = \"${a.1st.id}\"\n}"] {
        assert!(errors(text, Dialect::Legacy)[0].ends_with("legacy-syntax"), "{text}");
    }
    assert_eq!(errors("b {\n  x = var.y\n}", Dialect::Legacy), ["2: syntax"]);
    assert_eq!(errors("b {\n  x = \"${f(a})\"\n}", Dialect::Legacy), ["2: syntax"]);
    assert_eq!(errors("b {\n  x = \"%{WORD} ${a.b.0.1}\"\n  y = [-1, true]\n}", Dialect::Legacy), [""; 0]);
}

#[test]
fn format_aligns_like_the_engines() {
    let text = "b \"x\"{\na=-1 # one\nlong=f( x,[ 1 ] )[0] # two\nm={\nk=\"${ v }\"\n}\n\nh=<<E\n  ${ x }\nE\n}\n";
    let wanted = "b \"x\" {\n  a    = -1           # one\n  long = f(x, [1])[0] # two\n  m = {\n    k = \"${v}\"\n  }\n\n  h = <<E\n  ${x}\nE\n}\n";
    assert_eq!(format(text), wanted);
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn quoted_text_reads_back_unchanged(text in "[a$%{}\"\\\\\n\té~]{0,12}") {
        let parsed = parse_expression(&quote(&text), &|at| at).unwrap();
        proptest::prop_assert_eq!(parsed.as_str(), Some(text.as_str()));
    }
}
