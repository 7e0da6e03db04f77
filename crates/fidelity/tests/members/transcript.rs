//! What a consumer did in a story, and how two of them differ.

use std::fmt;

#[derive(Default)]
pub(crate) struct Transcript {
    pub(crate) lines: Vec<Line>,
    /// What the story waited for in vain.
    pub(crate) stuck: Option<&'static str>,
    /// How many requests the proxy refused while the consumer was alive.
    pub(crate) refusals: usize,
    /// The client's own words for its errors. They are shown, but not compared.
    pub(crate) remarks: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Line {
    /// Such as `JoinGroup v9: MEMBER_ID_REQUIRED`.
    pub(crate) title: String,
    pub(crate) fields: Vec<String>,
}

impl Transcript {
    pub(crate) fn mentions(&self, text: &str) -> bool {
        self.lines.iter().any(|it| it.title.contains(text))
    }

    /// The titles of each side's lines, from the first that differs to the last.
    pub(crate) fn detours(&self, simulated: &Self) -> [String; 2] {
        let (real, ours) = (&self.lines, &simulated.lines);
        let start = real.iter().zip(ours).take_while(|(a, b)| a == b).count();
        let (real, ours) = (&real[start..], &ours[start..]);
        let end = real.iter().rev().zip(ours.iter().rev()).take_while(|(a, b)| a == b).count();
        [real, ours].map(|lines| {
            let titles = lines[..lines.len() - end].iter().map(|it| it.title.as_str());
            titles.collect::<Vec<_>>().join("; ")
        })
    }

    /// Where a simulated member first departs from this real client, if it does.
    pub(crate) fn difference(&self, simulated: &Self) -> Option<String> {
        let count = self.lines.len().max(simulated.lines.len());
        let pairs = (0..count).map(|place| (self.lines.get(place), simulated.lines.get(place)));
        match pairs.into_iter().find(|(real, ours)| real != ours) {
            Some((Some(real), Some(ours))) if real.title == ours.title => {
                let [only_real, only_ours] = [real.without(ours), ours.without(real)];
                Some(format!("{}: real has {only_real}, simulated has {only_ours}", real.title))
            }
            Some((real, ours)) => {
                let [real, ours] = [real, ours].map(|it| it.map_or("nothing", |it| &it.title));
                Some(format!("real has {real}, simulated has {ours}"))
            }
            None => self.stuck.or(simulated.stuck).map(|what| format!("waited in vain for {what}")),
        }
    }
}

impl fmt::Display for Transcript {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(f, "    {}", line.title))?;
        self.remarks.iter().try_for_each(|remark| writeln!(f, "    (said: {remark})"))?;
        self.stuck.iter().try_for_each(|what| writeln!(f, "    (waited in vain for {what})"))
    }
}

impl Line {
    pub(crate) fn bare(title: String) -> Self {
        Self { title, fields: Vec::new() }
    }

    fn without(&self, other: &Self) -> String {
        let own = self.fields.iter().filter(|field| !other.fields.contains(field));
        format!("[{}]", own.cloned().collect::<Vec<_>>().join(", "))
    }
}
