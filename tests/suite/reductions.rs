//! How much work the search does. No verdict shows a reduction or a probe that has got weaker, so their effect is pinned.
//!
//! A change to the search may move these figures. Lower is better: if the properties still hold, write the new ones in.

use clinch::{Options, Scenario, Verdict};

use crate::generate::mixes::{FAULTS, mix};
use crate::generate::random::{self, PROFILES};

/// Sums over some scenarios: the states of `outcomes`, of `check` without its probes and of `check`; the switches in
/// the schedules that `check` gives; and the faults that random schedules miss when the search is cut short at once.
fn effort(texts: impl Iterator<Item = String>) -> [u64; 5] {
    let options = |change: fn(&mut Options)| {
        let mut options = Options::default();
        options.max_states = 2_000;
        change(&mut options);
        options
    };
    let of_one = |scenario: Scenario| {
        let check = scenario.check(&options(|_| {}));
        let cut = scenario.check(&options(|it| {
            (it.probe, it.max_states, it.max_memory) = (false, 5, 0)
        }));
        [
            scenario.outcomes(&options(|it| it.max_states = 100)).states,
            scenario.check(&options(|it| it.probe = false)).states,
            check.states,
            check
                .worst
                .as_ref()
                .map_or(0, |run| run.schedule.switches() as u64),
            u64::from(cut.verdict().unwrap_or(Verdict::Ok) < check.verdict().unwrap()),
        ]
    };
    let efforts = texts
        .filter_map(|text| Scenario::parse(&text).ok())
        .map(of_one);
    efforts.fold([0; 5], |sum, one| {
        std::array::from_fn(|column| sum[column] + one[column])
    })
}

#[test]
fn on_random_scenarios() {
    let efforts =
        PROFILES.map(|profile| effort((0..600).map(|seed| random::from_seed(profile, seed))));
    assert_eq!(
        efforts,
        [
            [3521, 4968, 4612, 463, 1],
            [4953, 1417, 781, 623, 1],
            [3468, 1276, 793, 515, 1],
            [10299, 1932, 1091, 833, 9],
            [5811, 1497, 882, 984, 1],
            [9664, 916, 614, 447, 0]
        ]
    );
}

#[test]
fn on_mixes() {
    let efforts =
        FAULTS.map(|fault| effort((0..3).map(|seed| mix(seed, 40, 6, Some(fault)).toml())));
    assert_eq!(
        efforts,
        [
            [19, 12, 3, 22, 1],
            [22, 12, 3, 19, 1],
            [21, 9, 3, 19, 0],
            [19, 13, 7, 28, 2],
            [6, 3, 3, 19, 0]
        ]
    );
}
