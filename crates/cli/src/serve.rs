//! `groupscope serve`

use groupscope_server::{DEFAULT_HTTP_PORT, Options};

use crate::failure::Failure;
use crate::output::{self, Text, style};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The page's port; 0 picks a free one
    #[arg(long, value_name = "PORT", default_value_t = DEFAULT_HTTP_PORT)]
    http_port: u16,
}

pub(crate) fn run(arguments: &Arguments) -> Result<(), Failure> {
    let mut options = Options::default();
    options.http_port = arguments.http_port;
    let announce = |address| {
        let line = Text::plain("The playground is at ")
            .then(style::HEADING, format!("http://{address}"))
            .then(style::FAINT, " (Ctrl-C stops it)");
        // The page is still worth serving if nobody reads the address.
        let _ = output::print(|out| writeln!(out, "{line}"));
    };
    groupscope_server::serve(options, announce).map_err(Failure::new)
}
