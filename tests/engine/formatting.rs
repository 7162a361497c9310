//! `assemble fmt` writes the bytes that `tofu fmt` does.

use std::path::PathBuf;

use crate::common::{Sandbox, generated, repository};

/// What the shipped files and the conformance cases have too little of.
const CORNERS: [&str; 14] = [
    "\u{feff}a=1\n",
    "a=1 # c\nbbb=22 /* d */",
    "a=1\n  \t",
    "é=1 # c\ne\u{301}e=\"👩‍👩‍👧\" // d\nccc=\"日本\" # e\n",
    "a /* x */ b /* y */ \"\\u0041\" /* z */ {\n}\n",
    "a={for k,v in x:k=>-1}\nb=[for k in[1]:-k if!c]\nc=a?-1:b- -2\n",
    "a=\"${~ b ~}\"\nc=(\"${b}\")\nd=\"${\"${e}\"}\"\nf=\"${a}${b}\"\ng={h=\"${i}\"}\n",
    "a=\"${\n b ?\n c : d\n}\"\ne=\"${(\nf\n)}\"\ng=\"${[\n1, # c\n]}\"\nh=\"${f(\n1)}\" # c\n",
    "variable a {\ntype=list\n}\nvariable b {\ntype=\"map\"\n}\nvariable c {\ntype=\"${set}\"\nd {\ntype=set\n}\n}\n",
    "a=<<E\n ${ b }%{ if c }d%{ endif }\n  E\nbb=f(<<-E\n  e\n  E\n  , 1)\nccc=1\n",
    "a=\"%{ if x }a%{ endif }${ {a=1} }\"\n",
    "a=x.0 .1\nb=x[ * ] . y\nc=f(a ...)\nd=provider :: a :: b (1)\ne={for k in x:k=>k ...}\n",
    "/* a\n b */ a=1\n/* c */ bb=2 /* d */ # e\n   # f\nc /* g */ = /* h */ \"${i}\" /* j */\n",
    "a=[{\nb=1\n},{\ncc=[\n1]\n}]\nd=f([\n1\n],\n2)\n",
];

/// `ASSEMBLE_TEST_FMT` may name more trees, as `PATH` does.
#[test]
fn disturbed_files_come_out_as_from_tofu() {
    let sandbox = Sandbox::new("").with_engines();
    let more: Vec<PathBuf> = std::env::var_os("ASSEMBLE_TEST_FMT").iter().flat_map(std::env::split_paths).collect();
    (0..100).for_each(|seed| sandbox.write(&format!("generated/{seed}.tf"), generated::configuration(seed * 2).0));
    let own =
        ["library", "blueprints", "tests/engine/mocks", "tests/conformance/valid"].map(|it| repository().join(it));
    let trees: Vec<PathBuf> = own.into_iter().chain([sandbox.path("generated")]).chain(more).collect();
    let count: usize = (0..2)
        .flat_map(|seed| trees.iter().map(move |it| (it, seed)))
        .map(|(it, seed)| sandbox.add_disturbed(it, seed))
        .sum();
    for (index, text) in CORNERS.iter().enumerate() {
        for (side, (form, text)) in ["ours", "theirs"]
            .into_iter()
            .flat_map(|side| [("lf", text.to_string()), ("crlf", text.replace('\n', "\r\n"))].map(|it| (side, it)))
        {
            sandbox.write(&format!("{side}/{index}-{form}.tf"), text);
        }
    }
    let ours = sandbox.run("fmt ours");
    let theirs = sandbox.engine("tofu", "theirs", "fmt -recursive");
    assert_eq!(sandbox.disagreements(), [""; 0]);
    let changed = theirs.stdout.lines().count();
    assert_eq!((ours.code == 0, ours.stdout.lines().count()), (theirs.code == 0, changed), "{}", ours.stderr);
    assert!(changed * 10 > count * 9, "only {changed} of {count} files had work in them");
    println!("{count} files agree, of which {changed} changed\n{}", ours.stderr);
}
