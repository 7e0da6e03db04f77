//! `groupscope serve`

use std::io::{self, Write};
use std::net::IpAddr;
use std::path::PathBuf;

use groupscope_server::{Error, Event, Options, Ready, TopicSpec};

use crate::failure::Failure;
use crate::output::{self, Text, style};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The first broker's port; 0 picks a free one
    #[arg(long, value_name = "PORT", default_value_t = Options::default().port)]
    port: u16,
    /// The page's port; 0 picks a free one
    #[arg(long, value_name = "PORT", default_value_t = Options::default().http_port)]
    http_port: u16,
    /// Create this topic at the start; may be repeated
    #[arg(long = "topic", value_name = "NAME:PARTITIONS")]
    topics: Vec<TopicSpec>,
    /// How many brokers to run, on consecutive ports
    #[arg(long, value_name = "N", default_value_t = Options::default().brokers)]
    brokers: u16,
    /// Keep topics, records, offsets and groups in this directory, not in memory
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// How much of the records to keep in memory before the oldest go [default: 256MiB]
    #[arg(long, value_name = "SIZE", value_parser = size, conflicts_with = "data_dir")]
    memory_limit: Option<u64>,
    /// A broker setting under Kafka's name; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    config: Vec<(String, String)>,
    /// The address to listen on; 0.0.0.0 lets in anyone who can reach this machine
    #[arg(long, value_name = "IP", value_parser = address, default_value_t = Options::default().host)]
    host: IpAddr,
    /// The host that clients are told to connect to, for containers
    #[arg(long, value_name = "NAME")]
    advertised_host: Option<String>,
    /// The first port that clients are told to connect to, if --port is mapped to another
    #[arg(long, value_name = "PORT")]
    advertised_port: Option<u16>,
    /// Print the addresses and each rebalance as a line of JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(arguments: &Arguments) -> Result<(), Failure> {
    let mut options = Options::default();
    options.host = arguments.host;
    options.port = arguments.port;
    options.http_port = arguments.http_port;
    options.brokers = arguments.brokers;
    options.advertised_host = arguments.advertised_host.clone();
    options.advertised_port = arguments.advertised_port;
    options.topics = arguments.topics.clone();
    options.data_dir = arguments.data_dir.clone();
    options.memory_limit = arguments.memory_limit.unwrap_or(options.memory_limit);
    options.config = arguments.config.clone();
    let log = Log { is_json: arguments.json, options: options.clone() };
    groupscope_server::serve(&options, move |event| log.show(&event)).map_err(|error| match error {
        Error::Usage(cause) => Failure::of_usage(cause),
        other => Failure::new(other),
    })
}

struct Log {
    is_json: bool,
    options: Options,
}

impl Log {
    /// The server is still worth running if nobody reads this.
    fn show(&self, event: &Event) {
        if let Event::Warning { text, .. } = event {
            let line = Text::new(style::NOTICE, "warning: ").then(style::PLAIN, text);
            let _ = writeln!(anstream::stderr(), "{line}");
            return;
        }
        let _ = output::print(|out| match event {
            _ if self.is_json => output::write_json(out, event),
            Event::Ready(ready) => self.announce(out, ready),
            Event::Rebalance { group, generation, is_kip848, text, .. } => {
                let noun = if *is_kip848 { "epoch" } else { "generation" };
                let line = Text::new(style::FAINT, jiff::Zoned::now().strftime("%T  "))
                    .then(style::STRONG, group)
                    .then(style::NUMBER, format!(" {noun} {generation}"))
                    .then(style::PLAIN, format!(": {text}"));
                writeln!(out, "{line}")
            }
            _ => Ok(()),
        });
    }

    fn announce(&self, out: &mut dyn Write, ready: &Ready) -> io::Result<()> {
        let data = match &self.options.data_dir {
            Some(directory) => directory.display().to_string(),
            None => format!("in memory, up to {} MiB of records", self.options.memory_limit >> 20),
        };
        for (label, style, value) in [
            ("Kafka  ", style::HEADING, &ready.bootstrap),
            ("Page   ", style::HEADING, &ready.page),
            ("Groups ", style::HEADING, &format!("{}/#live", ready.page)),
            ("Data   ", style::PLAIN, &data),
        ] {
            writeln!(out, "{}", Text::plain(label).then(style, value))?;
        }
        writeln!(
            out,
            "{}",
            Text::new(style::FAINT, "Each rebalance gets a line below. Ctrl-C stops.")
        )
    }
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it as in `num.partitions=3`")?;
    Ok((key.to_owned(), value.to_owned()))
}

fn address(text: &str) -> Result<IpAddr, &'static str> {
    let literal = if text == "localhost" { "127.0.0.1" } else { text.trim_matches(['[', ']']) };
    literal.parse().map_err(|_| "give an IP address; a name for clients goes in --advertised-host")
}

/// Every unit is a power of 1,024, as in the JVM's and Docker's memory flags.
fn size(text: &str) -> Result<u64, &'static str> {
    const FORM: &str = "write it as in `512MiB` or `2G`";
    let (number, unit) =
        text.split_at(text.find(|it: char| !it.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => 0,
        "k" | "kb" | "kib" => 10,
        "m" | "mb" | "mib" => 20,
        "g" | "gb" | "gib" => 30,
        _ => return Err(FORM),
    };
    number.parse::<u64>().ok().and_then(|number| number.checked_mul(1 << shift)).ok_or(FORM)
}
