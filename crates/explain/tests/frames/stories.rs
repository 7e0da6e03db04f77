//! Seeded random scenarios.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Protocols {
    Classic,
    Kip848,
    Mixed,
}

/// SplitMix64.
pub(super) struct Dice(pub u64);

impl Dice {
    pub(super) fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) % bound
    }
}

/// Four consumers of either library, some static, to which anything may happen.
pub(super) fn story(seed: u64, protocols: Protocols) -> String {
    let dice = &mut Dice(seed);
    let strategy = ["range", "cooperative-sticky"][dice.below(2) as usize];
    let traits = dice.below(256);
    let mut text = String::from(
        "version = 1\nduration = '130s'\n[topics]\norders = 6\naudit = 2\n[broker]\n\
         group.consumer.min.session.timeout.ms = 10000\ngroup.consumer.session.timeout.ms = 12000\n\
         [consumer]\ntopics = ['orders']\nmax.poll.interval.ms = 15000\n\
         metadata.max.age.ms = 20000\ntopic.metadata.refresh.interval.ms = 20000\n",
    );
    let (mut at_ms, mut is_running) = (0, [false; 4]);
    for position in 0..4 + dice.below(9) {
        let (who, verb, gap_ms) = (dice.below(4) as usize, dice.below(7), 1 + dice.below(9000));
        let name = format!("c{who}");
        let library = ["java", "librdkafka"][(traits >> who & 1) as usize];
        let instance = ["", &name][(traits >> (who + 4) & 1) as usize];
        // Only one that never switches has settings that KIP-848 would refuse.
        let protocol = match (protocols, who, dice.below(2)) {
            (Protocols::Classic, ..) | (Protocols::Mixed, 3, _) => {
                format!("partition.assignment.strategy = '{strategy}'\nsession.timeout.ms = 10000")
            }
            (Protocols::Mixed, _, 0) => {
                "group.protocol = 'classic'\nmax.poll.interval.ms = 45000".to_owned()
            }
            _ => "group.protocol = 'consumer'\nmax.poll.interval.ms = 15000".to_owned(),
        };
        let action = match verb {
            _ if !is_running[who] => {
                format!(
                    "start = '{name}'\nclient = '{library}'\ngroup.instance.id = '{instance}'\n{protocol}"
                )
            }
            0 => format!("stop = '{name}'"),
            1 => format!("kill = '{name}'"),
            2 => format!("stall = '{name}'\nfor = '{}ms'", 3 * gap_ms),
            3 => format!("disconnect = '{name}'\nfor = '{}ms'", 3 * gap_ms),
            4 => format!("subscribe = '{name}'\ntopics = ['orders', 'audit']"),
            5 => format!("move_coordinator = {}", gap_ms % 3 + 1),
            _ => format!("grow = 'orders'\npartitions = {}", 7 + position),
        };
        is_running[who] = !is_running[who] || verb > 1;
        text += &format!("[[events]]\nat = '{at_ms}ms'\n{action}\n");
        at_ms += gap_ms;
    }
    text
}
