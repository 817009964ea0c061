//! Markdown in, an outline of its tree out.

use super::*;

const CITED: &[u32] = &[1, 2];

fn outline(nodes: &[Node]) -> String {
    let node = |node: &Node| match node {
        Node::Text(text) => text.clone(),
        Node::Element(Kind::Formula(latex), _) => format!("⟨{latex}⟩"),
        Node::Element(Kind::DisplayFormula(latex), _) => format!("⟪{latex}⟫"),
        Node::Element(Kind::Citation(number), _) => format!("†{number}"),
        Node::Element(kind, children) => format!("{kind:?}[{}]", outline(children)),
    };
    nodes.iter().map(node).collect()
}

#[track_caller]
fn check(markdown: &str, expected: &str) {
    assert_eq!(outline(&parse(markdown, CITED)), expected);
}

#[track_caller]
fn check_stays_text(markdown: &str) {
    check(markdown, &format!("Paragraph[{markdown}]"));
}

#[test]
fn html_is_text() {
    check("a <img src=x> *b*", "Paragraph[a <img src=x> Emphasis[b]]");
    check_stays_text("<script>x()</script>");
}

#[test]
fn only_web_and_mail_addresses_are_links() {
    check("[a](HTTPS://a.test)", r#"Paragraph[Link("HTTPS://a.test")[a]]"#);
    check("<ada@a.test>", r#"Paragraph[Link("mailto:ada@a.test")[ada@a.test]]"#);
    for address in ["javascript:x", "data:text/html,x", "//a.test", "panel.html", "chrome://settings"] {
        check(&format!("[a]({address})![b]({address})"), "Paragraph[Plain[a]Plain[b]]");
    }
}

#[test]
fn tables_tasks_and_code_keep_their_details() {
    check("|a|b|\n|-|-:|\n|1|2|", r#"Table(["", "to-end"])[Row[Cell[a]Cell[b]]Row[Cell[1]Cell[2]]]"#);
    check("- [x] a\n- [ ] b", "Bullets[Item[Task(true)[]a]Item[Task(false)[]b]]");
    check("```c++,numbered\na\n\nb\n```", "CodeBlock(\"c++\")[a\n\nb]");
}

#[test]
fn deep_nesting_is_flattened_and_keeps_its_text() {
    check(&format!("{} x", ">".repeat(500)), &format!("{}x{}", "Quote[".repeat(MAX_DEPTH), "]".repeat(MAX_DEPTH)));
}

#[test]
fn formulas_are_found_as_models_write_them() {
    check(r"é $a*b*c$, \(x_1\) and $ \pi $", r"Paragraph[é ⟨a*b*c⟩, ⟨x_1⟩ and ⟨ \pi ⟩]");
    check("the $n$th is **$2$** for $5", "Paragraph[the ⟨n⟩th is Strong[⟨2⟩] for $5]");
    check(r"so $$x$$ and \[y^2\]", "Paragraph[so ⟪x⟫and ⟪y^2⟫]");
    check("$$\na\n=\n- b \\\\[2pt]\n$$\nc", "Paragraph[⟪a\n=\n- b \\\\[2pt]⟫c]");
    check("> \\[\n> a\n> \\]", "Quote[Paragraph[⟪a⟫]]");
    check("|a|\n|-|\n|$|x|$|", r#"Table([""])[Row[Cell[a]]Row[Cell[⟨|x|⟩]]]"#);
    check("```math\nx\n```", "⟪x⟫");
}

#[test]
fn prices_are_not_formulas() {
    for text in ["$5 and $10", "$5-$10", "$5k–$10k", "5$ or 10$", "$5 (in US$)", "$HOME/$USER", "$$ or $$$", "$x\ny$"]
    {
        check_stays_text(text);
    }
    check(r"\$x\$ and \[sic\]", "Paragraph[$x$ and [sic]]");
}

#[test]
fn code_and_addresses_hold_no_formulas() {
    check("`$x$` $a `b$`", "Paragraph[Code[$x$] $a Code[b$]]");
    check("```\n\\(x\\) [1]\n```", r#"CodeBlock("")[\(x\) [1]]"#);
    check("[a](https://a.test/$b$/c)", r#"Paragraph[Link("https://a.test/$b$/c")[a]]"#);
}

#[test]
fn only_cited_numbers_are_citations() {
    check("a[1] b [1][2], [1, 2] [2,9]", "Paragraph[a†1 b †1†2, †1†2 †2[9]]");
    check_stays_text("[3] [a] [1 a] [] [1,001] [99999999999] [1");
    check("`a[1]` [b [1]](https://a.test)", r#"Paragraph[Code[a[1]] Link("https://a.test")[b [1]]]"#);
}

#[test]
fn a_block_is_finished_once_the_next_has_a_whole_line() {
    assert_eq!(finished_len("a\n\nb\n\nc\nd"), "a\n\nb\n\n".len());
    for open in ["1. a\n\n2", "1. a\n\n2. b\n", "```\na\n\nb\n", "- a\n\n  b\n"] {
        assert_eq!(finished_len(open), 0, "{open:?}");
    }
}

#[test]
fn any_split_into_finished_blocks_and_a_tail_gives_the_tree_of_the_whole() {
    const PARTS: &str = "\n¦\n¦\n\n¦\n\n¦\n\n¦\r\n¦word¦é ¦# ¦- ¦1. ¦2¦> ¦  ¦    ¦```¦~~~¦`¦*¦**¦---¦=¦|a|b|¦|-|-:|¦\
        $¦$$¦$5¦x^2¦\\(¦\\)¦\\[¦\\]¦\\¦[1]¦[x] ¦<div>¦<!--¦-->";
    let parts: Vec<&str> = PARTS.split('¦').collect();
    let mut cuts = 0;
    for seed in 0..2_000_u64 {
        let mut state = seed;
        let mut below = |limit: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 33) as usize % limit
        };
        let text: String = (0..40).map(|_| parts[below(parts.len())]).collect();
        let (mut blocks, mut finished) = (Vec::new(), 0);
        for end in (0..=text.len()).filter(|&end| text.is_char_boundary(end) && below(8) == 0) {
            let cut = finished + finished_len(&text[finished..end]);
            cuts += usize::from(cut > finished);
            blocks.extend(parse(&text[finished..cut], CITED));
            finished = cut;
            let apart = [blocks.clone(), parse(&text[finished..end], CITED)].concat();
            assert_eq!(apart, parse(&text[..end], CITED), "seed {seed}: {:?}", &text[..end]);
        }
    }
    assert!(cuts > 1_000, "only {cuts} blocks were finished early");
}
