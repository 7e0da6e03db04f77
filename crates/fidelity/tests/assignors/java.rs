//! A JVM that runs tests/kafka/java/AssignOracle.java, and answers one layout at a time.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use groupscope_assign::{Assignment, Assignor, Layout, LayoutMember};
use groupscope_fidelity::variable;
use serde_json::{Value, json};

/// An assignment, or the name of the exception.
pub(crate) type Answer = Result<Assignment, String>;

pub(crate) struct Java {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Java {
    pub(crate) fn start() -> Self {
        let mut process = Command::new(variable("GROUPSCOPE_JAVA"))
            .args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp"])
            .arg(variable("GROUPSCOPE_CLASS_PATH"))
            .arg("AssignOracle")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("Java starts");
        let output = BufReader::new(process.stdout.take().unwrap());
        Self { process, output }
    }

    pub(crate) fn assign(&mut self, layout: &str) -> BTreeMap<Assignor, Answer> {
        writeln!(self.process.stdin.as_mut().unwrap(), "{layout}").expect("Java is running");
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        let answers: BTreeMap<String, Value> = serde_json::from_str(&line)
            .unwrap_or_else(|_| panic!("Java answered {line:?} to {layout}"));
        let read = |(name, mut answer): (String, Value)| {
            let answer = match answer["failure"].as_str() {
                Some(exception) => Err(exception.to_owned()),
                None => Ok(serde_json::from_value(answer["assignment"].take()).unwrap()),
            };
            (name.parse().unwrap(), answer)
        };
        answers.into_iter().map(read).collect()
    }
}

impl Drop for Java {
    fn drop(&mut self) {
        // Waiting closes its input, at which it exits.
        let _ = self.process.wait();
    }
}

/// One line that both the oracle and `groupscope assign` read.
pub(crate) fn to_json(layout: &Layout) -> String {
    let member = |it: &LayoutMember| {
        json!({
            "id": it.id, "topics": it.topics, "instance_id": it.instance_id, "rack": it.rack,
            "generation": it.generation, "owned": it.owned,
        })
    };
    let members: Vec<Value> = layout.members.iter().map(member).collect();
    json!({"topics": layout.topics, "replica_racks": layout.replica_racks, "members": members})
        .to_string()
}
