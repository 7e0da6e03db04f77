//! Clients that go without a word.

use groupscope_observe::{Limits, Sight};
use groupscope_trace::{Analysis, GroupId};
use groupscope_wire::messages::FindCoordinatorRequest;

use crate::server::{Client, GROUP, Server, with_two_members};

/// `c`, which found its coordinator on another connection that stays open.
fn with_a_lookup() -> (Server, Client) {
    let mut server = Server::new(Limits::default());
    let lookup =
        FindCoordinatorRequest { coordinator_keys: vec![GROUP.to_owned()], ..Default::default() };
    server.send(&Client::new(1, "c"), lookup.into());
    (server, Client::new(2, "c"))
}

#[test]
fn a_client_that_gives_up_joining_ends_whenever_it_hangs_up() {
    for closes_first in [true, false] {
        let (mut server, c) = with_a_lookup();
        server.send(&c, c.join());
        if !closes_first {
            server.wait(10_000);
            assert_eq!(server.cards(), ["c outside nothing"]);
        }
        server.see(Sight::Closed { connection: c.connection });
        assert_eq!(server.cards(), ["c stopped nothing"]);
        server.wait(10_000);
        assert_eq!(server.cards(), ["c stopped nothing"]);
    }
}

#[test]
fn a_client_that_hangs_up_before_its_reply_ends_with_its_session() {
    let (mut server, mut c) = with_a_lookup();
    server.join(&mut c);
    server.see(Sight::Closed { connection: c.connection });
    server.wait(3000);
    server.wait(10_000);
    assert_eq!(server.cards(), ["c stopped nothing"]);
    server.join(&mut Client::new(3, "c"));
    assert_eq!(server.cards(), ["c joining nothing"]);
}

#[test]
fn the_wait_for_a_member_that_hung_up_ends_with_its_session() {
    let (mut server, [mut a, b]) = with_two_members(Limits::default());
    let ends_with_session = |server: &Server, at_ms| {
        Analysis::new(&server.trace(), GroupId(0)).latest().wait_ends_with_sessions(at_ms)
    };
    let now_ms = server.trace().end_ms;
    server.join(&mut a);
    assert!(!ends_with_session(&server, now_ms));
    server.see(Sight::Closed { connection: b.connection });
    assert!(ends_with_session(&server, now_ms));
    // Of the rebalance's 60 s, less is left than a session may last.
    assert!(!ends_with_session(&server, now_ms + 55_000));
    server.join(&mut Client::new(3, "c"));
    server.assert_told("until b has joined too, or its session ends.");
}
