//! Subscriptions by pattern. Kafka matches them on another thread, so the reply that asks lacks them.

use groupscope_events::{ConsumerGroupEvent, Millis, Trigger};
use groupscope_sorted::SortedMap;
use groupscope_wire::ErrorCode;

use super::member::Profile;
use super::{ConsumerGroup, ConsumerTimer, Refused, re2};
use crate::context::Context;
use crate::timers::{Timer, TimerSlot};

/// A group's patterns are matched no more often than this. Kafka has no setting for it.
const MIN_REFRESH_MS: Millis = 10_000;
/// Kafka sets no limit, but each is matched against every topic.
const MAX_PATTERNS: usize = 256;

#[derive(Debug, Clone, Default)]
pub(super) struct Matches {
    /// The sorted topics of each pattern that is in use and has been resolved.
    pub(super) topics: SortedMap<String, Vec<String>>,
    pub(super) resolved_ms: Millis,
    /// The cluster's count of created topics at that time. A load forgets it.
    creations: Option<u64>,
    pub(super) timer: TimerSlot,
}

impl Matches {
    pub(super) fn knows(&self, pattern: &str) -> bool {
        self.topics.contains_key(pattern)
    }

    pub(super) fn of(&self, profile: &Profile) -> &[String] {
        let topics = profile.pattern.as_ref().and_then(|pattern| self.topics.get(pattern));
        topics.map_or(&[], Vec::as_slice)
    }

    pub(super) fn all_topics(&self) -> impl Iterator<Item = &String> {
        self.topics.values().flatten()
    }
}

impl ConsumerGroup {
    pub(super) fn check_pattern(&self, pattern: &str) -> Result<(), Refused> {
        let patterns = &self.members.patterns;
        let flaw = match patterns.of(pattern) {
            0 if patterns.len() >= MAX_PATTERNS => "the group has too many patterns",
            0 => match re2::compile(pattern) {
                Ok(_) => return Ok(()),
                Err(flaw) => flaw,
            },
            _ => return Ok(()),
        };
        let message = format!("The pattern `{pattern}` is refused: {flaw}.");
        Err(Refused::new(ErrorCode::INVALID_REGULAR_EXPRESSION, message))
    }

    pub(super) fn refresh_patterns_if_due(&mut self, cx: &mut Context, has_new_pattern: bool) {
        let (matches, in_use) = (&mut self.matches, self.members.patterns.len());
        if in_use == 0 || cx.timers.is_running(&matches.timer) {
            return;
        }
        let age_ms = cx.now_ms.checked_sub(matches.resolved_ms);
        let age_ms = age_ms.filter(|_| !matches.topics.is_empty()).unwrap_or(Millis::MAX);
        let is_stale = has_new_pattern
            || in_use != matches.topics.len()
            || matches.creations != Some(cx.cluster.creations())
            || age_ms > cx.config.consumer.regex_refresh_ms;
        if is_stale && age_ms > MIN_REFRESH_MS {
            let timer = Timer::Consumer(self.key.clone(), ConsumerTimer::ResolvePatterns);
            cx.timers.set(&mut matches.timer, cx.now_ms, timer);
        }
    }

    pub(super) fn resolve_patterns(&mut self, cx: &mut Context) {
        if self.members.patterns.len() == 0 {
            return;
        }
        let mut is_changed = false;
        for pattern in self.members.patterns.names() {
            let mut topics = Vec::new();
            if let Ok(regex) = re2::compile(pattern) {
                let matching = cx.cluster.topic_names().filter(|name| regex.is_match(name));
                topics.extend(matching.map(str::to_owned));
            }
            let before = self.matches.topics.insert(pattern.clone(), topics.clone());
            is_changed |= before.as_deref().unwrap_or_default() != topics;
            if before.as_ref() != Some(&topics) {
                let pattern = pattern.clone();
                self.emit(cx, ConsumerGroupEvent::PatternResolved { pattern, topics });
            }
        }
        self.matches.resolved_ms = cx.now_ms;
        self.matches.creations = Some(cx.cluster.creations());
        self.journal.is_header_unstored = true;
        if is_changed || self.digest_topics(cx.cluster) != self.topics_digest {
            self.raise_epoch(cx, Trigger::PatternsResolved, None);
            self.reviews_due = 0;
        }
    }

    pub(super) fn forget_if_unused(&mut self, pattern: Option<&str>) {
        if let Some(pattern) = pattern.filter(|it| self.members.patterns.of(it) == 0) {
            self.journal.is_header_unstored |= self.matches.topics.remove(pattern).is_some();
        }
    }
}
