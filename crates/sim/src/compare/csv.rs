//! The comparison for a spreadsheet.

use super::Comparison;

const HEADER: &str = "strategy,static,rebalances,moved,fewest_moves,unread_partition_ms,duplicates,\
    lost,peak_lag,partition_spread,rate_spread,expectations_met,expectations_failed,warnings,changes\r\n";

impl Comparison {
    /// RFC 4180, with a header. A row that could not be played has no figures.
    pub fn csv(&self) -> String {
        let mut csv = HEADER.to_owned();
        for row in &self.rows {
            let mut cells = vec![row.strategy.name().to_owned(), row.is_static.to_string()];
            if let Ok(it) = &row.outcome {
                let met = it.judgements.iter().filter(|it| it.passed).count();
                let counts = [
                    it.rebalances as u64,
                    it.moved,
                    it.fewest_moves,
                    it.unread_partition_ms,
                    it.duplicates,
                    it.lost,
                    it.peak_lag,
                    it.partition_spread as u64,
                ];
                cells.extend(counts.iter().map(u64::to_string));
                let failed = it.judgements.len() - met;
                cells.extend([it.rate_spread.to_string(), met.to_string(), failed.to_string()]);
            }
            cells.resize(HEADER.split(',').count() - 2, String::new());
            cells.extend([text(&row.warnings()), text(&row.changes)]);
            csv += &cells.join(",");
            csv += "\r\n";
        }
        csv
    }
}

/// A sentence may begin with a consumer's name, which a spreadsheet must not take for a formula.
fn text(sentences: &[String]) -> String {
    let joined = super::svg::printable(&sentences.join(" "));
    let guard = if joined.starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("\"{guard}{}\"", joined.replace('"', "\"\""))
}
