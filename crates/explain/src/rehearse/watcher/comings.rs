//! Which process a member id belongs to, as ids come and go.

use groupscope_events::Removal;
use groupscope_trace::{Cause, ClientId};

use super::{Scene, Signs, Watcher};
use crate::rehearse::story::{Deed, Life, Moment};

impl Watcher {
    pub(in crate::rehearse) fn life_of(&mut self, scene: Scene, id: &str) -> usize {
        if let Some(&life) = self.by_id.get(id) {
            return life;
        }
        let client = scene.end.client_of(id);
        match self.nameless_life(client) {
            Some(life) => self.adopt(life, id),
            None => self.begin(scene, Some(id), client, None),
        }
    }

    pub(in crate::rehearse) fn knows(&self, id: &str) -> bool {
        self.by_id.contains_key(id)
    }

    /// A life that a client's own lines began before its id was known.
    fn nameless_life(&self, client: Option<ClientId>) -> Option<usize> {
        let life = *self.by_client.get(&client?)?;
        let it = &self.story.lives[life];
        (it.member_id.is_none() && !it.has_ended()).then_some(life)
    }

    fn adopt(&mut self, life: usize, id: &str) -> usize {
        self.by_id.insert(id.to_owned(), life);
        self.present.insert(life);
        self.story.lives[life].member_id = Some(id.to_owned());
        life
    }

    pub(super) fn arrive(&mut self, scene: Scene, id: &str, moment: Moment) -> usize {
        let client = scene.end.client_of(id);
        let own = self.by_id.get(id).copied();
        let earlier = own.or_else(|| self.by_client.get(&client?).copied());
        // Only a KIP-848 process that has lived on comes back under its old id.
        if let Some(life) = own.filter(|it| !self.present.contains(it))
            && let Some((_, deed @ Deed::Stop)) = self.story.lives[life].deeds.last_mut()
        {
            *deed = Deed::MissedPoll { alive_ms: self.signs[life].polled_ms, until_ms: None };
            self.story.assume(
                "A member that left and came back under the same id is taken to have missed a poll.",
            );
        }
        let life = match earlier {
            Some(life) if self.is_stalled(life) => {
                self.end_stall(life, moment);
                self.adopt(life, id)
            }
            Some(life) if own.is_some() && !self.story.lives[life].has_ended() => life,
            _ => match self.nameless_life(client) {
                Some(life) => self.adopt(life, id),
                None => self.begin(scene, Some(id), client, Some(moment)),
            },
        };
        self.poll(life, moment.at_ms);
        life
    }

    pub(super) fn end_stall(&mut self, life: usize, moment: Moment) {
        if let Some((_, Deed::MissedPoll { until_ms, .. })) =
            self.story.lives[life].deeds.last_mut()
        {
            until_ms.get_or_insert(moment.at_ms);
        }
    }

    pub(super) fn begin(
        &mut self,
        scene: Scene,
        id: Option<&str>,
        client: Option<ClientId>,
        start: Option<Moment>,
    ) -> usize {
        let life = self.story.lives.len();
        self.story.lives.push(Life { client, start, ..Life::default() });
        self.signs.push(Signs::default());
        if scene.now.is_kip848() {
            self.set(life, "group.protocol", Some("consumer"));
        }
        if let Some(id) = id {
            self.adopt(life, id);
        }
        if let Some(client) = client {
            self.by_client.insert(client, life);
            self.refresh(scene, client);
        }
        life
    }

    pub(super) fn remove(&mut self, scene: Scene, id: &str, why: Removal) {
        let life = self.life_of(scene, id);
        self.present.remove(&life);
        let is_current = self.story.lives[life].member_id.as_deref() == Some(id);
        if !is_current || self.is_stalled(life) {
            return;
        }
        let Signs { heard_ms: alive_ms, hung_up_ms, .. } = self.signs[life];
        match why {
            Removal::Left if scene.cause == Some(Cause::PollIntervalExceeded) => {
                self.miss_poll(scene, life)
            }
            Removal::Left => self.end(life, scene.moment, Deed::Stop),
            Removal::SessionExpired => {
                self.end(life, scene.moment, Deed::Expiry { alive_ms, hung_up_ms })
            }
            Removal::MissedJoin | Removal::MissedRevocation => {
                self.story
                    .assume("A member that missed a rebalance's timeout is taken to have stalled.");
                self.miss_poll(scene, life);
            }
            _ => self.vanish(life, scene.moment),
        }
    }

    pub(super) fn vanish(&mut self, life: usize, moment: Moment) {
        if !self.story.lives[life].has_ended() && !self.is_stalled(life) {
            self.story.assume(
                "A member that went in a way that is unknown, or not simulated, stops cleanly.",
            );
            self.end(life, moment, Deed::Stop);
        }
    }

    pub(super) fn miss_poll(&mut self, scene: Scene, life: usize) {
        if !self.is_stalled(life) {
            let alive_ms = self.signs[life].polled_ms;
            self.end(life, scene.moment, Deed::MissedPoll { alive_ms, until_ms: None });
        }
    }
}
