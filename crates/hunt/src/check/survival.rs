//! No consumer ends on a fatal error, so that a group cannot heal by losing its members.

use groupscope_events::MemberEvent;
use groupscope_trace::{Change, ClientId};

use crate::call::Call;
use crate::hazards::excuse_fatal;
use crate::judgement::Reporter;
use crate::run::Run;

pub(super) fn check(run: &Run<'_>, report: &mut Reporter<'_>) {
    for (index, step) in run.trace.steps.iter().enumerate() {
        for change in &step.changes {
            if let Change::Member(client, MemberEvent::Failed { code, message }) = change {
                let refused = code.and_then(|code| last_refusal(run, *client, code, index));
                let excuse = refused.and_then(|refused| excuse_fatal(run, refused));
                let message = format!("{} gives up: {message}", run.trace.name(*client));
                report.fail_unless(excuse, step.at_ms, message);
            }
        }
    }
}

fn last_refusal<'a>(
    run: &'a Run<'_>,
    client: ClientId,
    code: i16,
    by_step: usize,
) -> Option<&'a Call<'a>> {
    run.calls.iter().rfind(|call| {
        let has_code = call.replies.iter().any(|(at, it)| *at <= by_step && it.error.0 == code);
        has_code && call.asked.client == client
    })
}
