//! Consumers' names inside sentences, kept apart so that a view can colour them.
//!
//! A name such as `a` cannot be found again in finished English, so sentences are written with a
//! private-use character for each consumer, and spelled out last.

use crate::{ClientId, Trace};

const FIRST_PLACEHOLDER: u32 = 0xf_0000;

/// Stands for the client's name until [`spell_out`].
pub(super) fn mention(client: ClientId) -> String {
    let code = u32::try_from(client.0).ok().and_then(|id| FIRST_PLACEHOLDER.checked_add(id));
    code.and_then(char::from_u32).map_or_else(|| "a consumer".to_owned(), String::from)
}

/// The text in pieces, each either plain words or the name of a client.
pub(super) fn spell_out(trace: &Trace, draft: &str) -> Vec<(String, Option<ClientId>)> {
    let mut pieces = Vec::new();
    for character in draft.chars() {
        let id = u32::from(character).checked_sub(FIRST_PLACEHOLDER).map(|id| id as usize);
        match (id.filter(|&id| id < trace.clients.len()).map(ClientId), pieces.last_mut()) {
            (Some(client), _) => pieces.push((trace.name(client).to_owned(), Some(client))),
            (None, Some((words, None))) => String::push(words, character),
            (None, _) => pieces.push((character.to_string(), None)),
        }
    }
    pieces
}

pub(super) fn plain(trace: &Trace, draft: &str) -> String {
    spell_out(trace, draft).into_iter().map(|(text, _)| text).collect()
}
