use groupscope_assign::json::read_layouts;
use groupscope_assign::{Assignment, Assignor, Layout, Measures};

struct Case {
    line: usize,
    layout: Layout,
    assignor: Assignor,
    java: &'static str,
}

#[test]
fn answers_are_identical_to_javas() {
    let cases = cases(|java| !gave_no_answer(java));
    assert_eq!(cases.len(), 1432);
    for Case { line, layout, assignor, java } in cases {
        assert_eq!(owners(&layout, &assignor.assign(&layout)), java, "line {line}, {assignor}");
    }
}

#[test]
fn where_java_throws_or_hangs_sticky_still_gives_every_partition_to_a_subscriber() {
    let cases = cases(gave_no_answer);
    assert_eq!(cases.len(), 12);
    for Case { line, layout, .. } in cases {
        let assignment = Assignor::Sticky.assign(&layout);
        for member in &layout.members {
            let stray = assignment[&member.id].keys().find(|it| !member.topics.contains(it));
            assert_eq!(stray, None, "line {line}: {}", member.id);
        }
        let measures = Measures::of(&layout, &assignment);
        assert!(measures.unowned.is_empty(), "line {line}: {:?}", measures.unowned);
    }
}

fn gave_no_answer(java: &str) -> bool {
    matches!(java, "throws" | "hangs")
}

fn cases(wanted: fn(&str) -> bool) -> Vec<Case> {
    let mut cases = Vec::new();
    let lines = include_str!("java_answers.tsv").lines().zip(1..);
    for (text, line) in lines.filter(|(text, _)| !text.starts_with('#')) {
        let mut columns = text.split('\t').skip(1);
        let layout = read_layouts(columns.next().unwrap()).unwrap().remove(0);
        for (java, &assignor) in columns.zip(Assignor::ALL).filter(|(java, _)| wanted(java)) {
            cases.push(Case { line, layout: layout.clone(), assignor, java });
        }
    }
    cases
}

fn owners(layout: &Layout, assignment: &Assignment) -> String {
    let mut words = Vec::new();
    for (topic, &count) in &layout.topics {
        let mut owners = vec!["-".to_owned(); count as usize];
        for (place, member) in layout.members.iter().enumerate() {
            for &number in assignment[&member.id].get(topic).into_iter().flatten() {
                let former = std::mem::replace(&mut owners[number as usize], place.to_string());
                assert_eq!(former, "-", "{topic}-{number} has two owners");
            }
        }
        words.extend(owners);
    }
    words.join(" ")
}
