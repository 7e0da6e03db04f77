//! Requests that fail as a whole. `Refusals.java` recorded the fixture from Kafka 4.4's own
//! `getErrorResponse`: on each line an error code, a request and its reply.

use std::collections::BTreeSet;

use groupscope_coordinator::{Cluster, refusal};
use groupscope_wire::{ApiKey, ErrorCode, RequestFrame, Response, ResponseFrame};

use crate::harness::Broker;

fn bytes(hex: &str) -> Vec<u8> {
    let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
    (0..hex.len()).step_by(2).map(byte).collect()
}

/// Our messages are worded differently, so only their presence is compared.
fn without_wording(mut reply: Response) -> Response {
    if let Response::FindCoordinator(found) = &mut reply {
        let batched = found.coordinators.iter_mut().map(|it| &mut it.error_message);
        for message in batched.chain([&mut found.error_message]).flatten() {
            *message = "x".repeat(message.len().min(1));
        }
    }
    reply
}

#[test]
fn each_api_and_version_is_refused_as_kafka_refuses_it() {
    let mut covered = BTreeSet::new();
    for line in include_str!("../fixtures/refusals.txt").lines() {
        let [code, request, reply] = line.split(' ').collect::<Vec<_>>()[..] else { panic!() };
        let request = RequestFrame::decode(&bytes(request)).unwrap();
        let (api, version) = (request.body.api(), request.version);
        let kafkas = ResponseFrame::decode(&bytes(reply), api, version).unwrap().body;
        let ours = refusal(&request, ErrorCode(code.parse().unwrap()));
        assert_eq!(without_wording(ours), without_wording(kafkas), "{api} v{version}");
        covered.insert((api, version));
    }
    let cluster = Broker::new().cluster;
    for api in (0..100).map(ApiKey) {
        let highest = cluster.offered(api).map(|versions| (api, *versions.end()));
        assert!(highest.is_none_or(|highest| covered.contains(&highest)), "{api} is not covered");
    }
}

#[test]
fn an_unknown_version_of_api_versions_is_told_the_known_ones() {
    let reply = ResponseFrame::new(0, 0, Cluster::unsupported_api_versions());
    assert_eq!(reply.encode().unwrap(), bytes("0000001000000000002300000001001200000005"));
}
