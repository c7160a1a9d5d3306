//! Formats a check's [`Report`] as a plain-text table for the command line: a row for each finding, then the totals.

use std::fmt;

use super::{Finding, Report};

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let totals = &self.totals;
        if totals.errors + totals.warnings > 0 {
            writeln!(f, "{:<7} {:<12}  {:<7}  {:<15}  finding", "cue", "start", "level", "rule")?;
        }
        for cue in self.cues.iter().filter(|cue| !cue.findings.is_empty()) {
            // `cps_over_15` is absent only for text with no times, whose made-up start times are not shown.
            let start = if totals.cps_over_15.is_some() { cue.start.to_string() } else { String::new() };
            let (id, mut start) = (cue.id.escape_debug().to_string(), start.as_str());
            let mut id = id.as_str();
            for finding in &cue.findings {
                let (level, rule) = (level(finding), finding.rule);
                writeln!(f, "{id:<7} {start:<12}  {level:<7}  {rule:<15}  {}", finding.message)?;
                (id, start) = ("", "");
            }
            cue.lines.iter().try_for_each(|line| writeln!(f, "{:<48}| {line}", ""))?;
        }
        for finding in &self.findings {
            writeln!(f, "{:<22}{:<7}  {:<15}  {}", "", level(finding), finding.rule, finding.message)?;
        }
        if totals.errors + totals.warnings > 0 {
            writeln!(f)?;
        }
        for event in &self.flags {
            writeln!(
                f,
                "listen from {} to {}: {}",
                event.start,
                event.end,
                format!("{:?}", event.kind).to_lowercase()
            )?;
        }
        writeln!(f, "{:<16}{}\n{:<16}{}", "cues", totals.cues, "lines", totals.lines)?;
        writeln!(f, "{:<16}{:.1}% of lines", "CPL>36", totals.cpl_over_36)?;
        if let Some(share) = totals.cps_over_15 {
            writeln!(f, "{:<16}{share:.1}% of cues", "CPS>15")?;
        }
        if let Some(flesch) = totals.flesch {
            writeln!(f, "{:<16}{flesch:.1}", "Flesch")?;
        }
        totals.findings.iter().try_for_each(|(rule, count)| writeln!(f, "{rule:<16}{count}"))?;
        let verdict = if self.passed { "passed" } else { "FAILED" };
        let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        writeln!(
            f,
            "\n{}: {verdict}, with {} and {}",
            self.profile,
            counted(totals.errors, "error"),
            counted(totals.warnings, "warning")
        )
    }
}

fn level(finding: &Finding) -> &'static str {
    if finding.hard { "ERROR" } else { "warning" }
}
