//! The client's assignors and the broker's under one set of names.

use groupscope_assign::{Assignment, Assignor, Layout, ServerAssignor};
use serde::{Serialize, Serializer};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Client(Assignor),
    Server(ServerAssignor),
}

impl Choice {
    pub fn parse(name: &str) -> Result<Self, String> {
        let mut servers = ServerAssignor::ALL.iter().map(|&it| Self::Server(it));
        let server = servers.find(|it| it.name() == name.trim());
        server.or_else(|| name.parse().ok().map(Self::Client)).ok_or_else(|| {
            format!(
                "unknown assignor {:?}; choose range, roundrobin, sticky, cooperative-sticky, \
                 uniform or server-range",
                name.trim()
            )
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Client(assignor) => assignor.name(),
            Self::Server(ServerAssignor::Range) => "server-range",
            Self::Server(assignor) => assignor.name(),
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Client(assignor) => assignor.description(),
            Self::Server(assignor) => assignor.description(),
        }
    }

    pub fn assign(self, layout: &Layout) -> Assignment {
        match self {
            Self::Client(assignor) => assignor.assign(layout),
            Self::Server(assignor) => assignor.assign(layout),
        }
    }

    pub fn ignores_racks(self) -> bool {
        matches!(self, Self::Client(Assignor::RoundRobin) | Self::Server(_))
    }
}

impl Serialize for Choice {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
