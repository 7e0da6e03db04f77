//! The comparison for a spreadsheet.

use super::Comparison;

const HEADER: &str = "strategy,static,measure_from_ms,assignor,rebalance_count,moved,fewest_moves,\
    unread_partition_ms,duplicates,lost,peak_lag_processing,peak_lag_commits,partition_spread,\
    rollout_ms,load_spread,expectations_met,expectations_failed,troubles,failures,findings,not_played,changes\r\n";

impl Comparison {
    /// RFC 4180, with a header. A row that could not be played has no figures.
    pub fn csv(&self) -> String {
        let mut csv = HEADER.to_owned();
        for row in &self.rows {
            let mut cells = vec![row.strategy.id().to_owned(), row.is_static.to_string()];
            cells.push(self.scenario.measure_from_ms.to_string());
            if let Ok(it) = &row.outcome {
                cells.push(it.assignor.clone().unwrap_or_default());
                let counts = [
                    it.rebalances as u64,
                    it.moved,
                    it.fewest_moves,
                    it.unread_partition_ms,
                    it.duplicates,
                    it.lost,
                    it.peak_lag.processing,
                    it.peak_lag.commits,
                    it.partition_spread as u64,
                ];
                cells.extend(counts.iter().map(u64::to_string));
                cells.push(it.rollout_ms.map(|it| it.to_string()).unwrap_or_default());
                let failures: Vec<String> = it.failures().collect();
                let (met, failed) = (it.judgements.len() - failures.len(), failures.len());
                cells.extend([it.load_spread.to_string(), met.to_string(), failed.to_string()]);
                cells.extend([text(&it.troubles), text(&failures), it.finding_names().join(" ")]);
            }
            cells.resize(HEADER.split(',').count() - 2, String::new());
            let not_played = row.outcome.as_ref().err().map_or(&[][..], std::slice::from_ref);
            cells.extend([text(not_played), text(&row.changes)]);
            csv += &cells.join(",");
            csv += "\r\n";
        }
        csv
    }
}

/// A sentence may begin with a consumer's name, which a spreadsheet must not take for a formula.
fn text(sentences: &[String]) -> String {
    let joined = groupscope_text::printable(&sentences.join(" "));
    let guard = if joined.starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("\"{guard}{}\"", joined.replace('"', "\"\""))
}
