//! The weights of the cost function that the planner minimises when it chooses breaks, times and edits. `weights.toml`
//! has the values, and explains each with its unit.

use std::sync::LazyLock;

use serde::Deserialize;

use super::condense::Edit;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Weights {
    pub(super) layout: LayoutWeights,
    pub(super) timing: TimingWeights,
    pub(super) limits: LimitWeights,
    edits: EditWeights,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LayoutWeights {
    pub model: f32,
    pub lists: f32,
    pub cue_stakes: f32,
    pub kind: f32,
    pub line_break: f32,
    pub cue_break: f32,
    pub shortest_line: f32,
    pub longest_line: f32,
    pub short_line: f32,
    pub long_line: f32,
    pub imbalance: f32,
    pub cue_length: f32,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TimingWeights {
    pub reading: f32,
    pub early: f32,
    pub late: f32,
    pub drift: f32,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LimitWeights {
    pub tight_group: f32,
    pub straddle: f32,
    pub leftover: f32,
    pub run_on: f32,
    pub unbalanced: f32,
    pub breath: f32,
    pub longest_breath: f32,
    pub silence: f32,
    pub over_limit: f32,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct EditWeights {
    levels: [f32; 3],
    doubt: f32,
    sure_of_drop: [f32; 3],
    sure_of_rewording: f32,
}

impl Weights {
    pub(super) fn shipped() -> &'static Self {
        static SHIPPED: LazyLock<Weights> = LazyLock::new(|| {
            toml::from_str(include_str!("weights.toml")).expect("every test that captions reads the weights")
        });
        &SHIPPED
    }

    /// Whether the model is sure enough of an edit for it to be made without a reviewer's approval.
    pub(super) fn is_sure_of(&self, edit: &Edit) -> bool {
        let least = self.edits.sure_of_drop[edit.level.round() as usize - 1];
        edit.probability >= if edit.text.is_empty() { least } else { least.max(self.edits.sure_of_rewording) }
    }

    /// What an edit costs for each character that it saves. The price is interpolated on the edit's level of loss, from
    /// 1 (nothing) to 3 (a secondary detail), and rises as its probability falls.
    pub(super) fn edit_price(&self, edit: &Edit) -> f32 {
        let [first, second, third] = self.edits.levels;
        let loss =
            first + (second - first) * (edit.level - 1.0).min(1.0) + (third - second) * (edit.level - 2.0).max(0.0);
        loss + self.edits.doubt * (1.0 - edit.probability)
    }
}
