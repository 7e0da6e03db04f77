//! What a KIP-848 member does when one request is refused.

use groupscope_member::Client;
use groupscope_wire::{ApiKey, ErrorCode};

use super::stories::{JOIN, hold, rival};
use super::{Case, HEARTBEAT};
use crate::scene::{Actor, Halt, Scene};
use crate::timeline::{Entry, since};

const COMMIT: ApiKey = ApiKey::OFFSET_COMMIT;
const FETCH: ApiKey = ApiKey::OFFSET_FETCH;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Moment {
    Starting,
    Steady,
    Revoking,
}

/// Each code that a dialect names for the API, and some that fall to its last row.
const REFUSALS: &[(ApiKey, Moment, &[i16])] = &[
    (HEARTBEAT, Moment::Starting, &[14, 16, 30, 35, 81, 110, 112, 128]),
    (HEARTBEAT, Moment::Steady, &[7, 14, 15, 16, 25, 29, 30, 42, 69, 82, 110, 113]),
    (COMMIT, Moment::Revoking, &[3, 7, 12, 14, 15, 16, 25, 100, 113]),
    (COMMIT, Moment::Steady, &[14, 16, 25, 113]),
    (FETCH, Moment::Starting, &[14, 16, 25, 30, 88, 113]),
];

const QUICK: &[(Moment, i16)] = &[(Moment::Steady, 110), (Moment::Revoking, 113)];

pub(super) fn cases(client: Client) -> impl Iterator<Item = Case> {
    REFUSALS.iter().flat_map(move |&(api, moment, codes)| {
        // librdkafka's OffsetFetch names no member, so no broker refuses it for one.
        let is_anonymous = (client, api) == (Client::Librdkafka, FETCH);
        let codes = codes.iter().filter(move |code| !(is_anonymous && matches!(code, 25 | 113)));
        codes.map(move |&code| Case {
            name: format!("{} {moment:?} {api} {code}", client.name()),
            client,
            play: Box::new(move |scene, actor| story(scene, actor, api, moment, ErrorCode(code))),
            shows: vec![ErrorCode(code).name().unwrap()],
            is_quick: QUICK.contains(&(moment, code)),
        })
    })
}

fn story(
    scene: &mut Scene,
    actor: Actor,
    api: ApiKey,
    moment: Moment,
    error: ErrorCode,
) -> Result<(), Halt> {
    scene.setup.has_timed_commits = (api, moment) == (COMMIT, Moment::Steady);
    if moment == Moment::Starting {
        scene.proxy.refuse(&[(api, error)]);
        scene.start(actor);
    } else {
        scene.start(actor);
        scene.settle()?;
        scene.proxy.refuse(&[(api, error)]);
        match moment {
            Moment::Revoking => rival(scene, JOIN, None),
            _ if api == COMMIT => scene.produce(),
            _ => {}
        }
    }
    scene.wait_for("the request to refuse", |entries| entries.iter().any(Entry::is_injected))?;
    if matches!(error.0, 15 | 16) {
        // A search in the background might otherwise lose a race with the close.
        scene.wait_for("a search for the coordinator", |entries| {
            let recent = since(entries, Entry::is_injected);
            recent.iter().any(|it| it.is_success(ApiKey::FIND_COORDINATOR))
        })?;
    }
    hold(scene, if moment == Moment::Revoking { 2 } else { 4 })?;
    scene.close()
}
