//! Random cases, and the simpler ones that a failing case shrinks to.

use serde_json::{Value, json};
use strum::VariantArray;

use super::Case;
use super::recipe::Recipe;
use crate::dialect::Dialect;
use crate::draft::fault::Fault;
use crate::model::dice::Dice;
use crate::model::scenario::{Call, End, Feature, Part, Problem, Run, RunResult, Scenario};
use crate::model::{Ending, ErrorClass, PauseKind, Usage};
use crate::wire::delivery::Delivery;
use crate::wire::framing::Framing;

/// What text is made of: plain words first, then what readers have tripped on.
const WORDS: &[&str] = &[
    "a",
    "word ",
    " ",
    "17",
    "é",
    "東",
    "🌞",
    "\u{2028}",
    "\u{85}",
    "\u{FEFF}",
    "\n",
    "\n\n",
    "\t",
    "\"",
    "\\",
    "\\n",
    "{",
    "}",
    ":",
    "data: ",
    "[DONE]",
    "null",
    "\"error\"",
    "</s>",
    "\u{1}",
];

fn text(dice: &mut Dice<'_>) -> String {
    dice.some(4, |dice| dice.pick(WORDS)).concat()
}

fn value(dice: &mut Dice<'_>, depth: u8) -> Value {
    match dice.below(if depth == 0 { 4 } else { 6 }) {
        0 => text(dice).into(),
        1 => dice.pick(&[json!(0), json!(-3), json!(2.5), json!(4_000_000_000_u64)]),
        2 => dice.pick(&[true, false]).into(),
        3 => Value::Null,
        4 => dice.some(2, |dice| value(dice, depth - 1)).into(),
        _ => json!({"inner": value(dice, depth - 1)}),
    }
}

/// A scenario that `dialect` can express.
fn scenario(dice: &mut Dice<'_>, dialect: Dialect) -> Scenario {
    let spec = dialect.spec();
    let mut scenario = Scenario { description: "A random turn.".to_owned(), ..Scenario::default() };
    if !spec.carries(Feature::Turns) {
        let event = |dice: &mut Dice<'_>| Part::Event {
            name: dice.pick(&["message", "update"]).into(),
            data: text(dice).into(),
        };
        return Scenario { parts: dice.some(5, event), about: Some("events".to_owned()), ..scenario };
    }
    let mut calls = 0;
    let mut call = |dice: &mut Dice<'_>| {
        calls += 1;
        let input = (0..dice.below(3)).map(|key| (format!("key{key}"), value(dice, 2))).collect();
        Call { id: format!("call_{calls}"), name: dice.pick(&["get_weather", "get_time"]).to_owned(), input }
    };
    let chance = |dice: &mut Dice<'_>, feature| dice.below(4) == 3 && spec.carries(feature);
    if chance(dice, Feature::Reasoning) {
        scenario.parts.push(Part::Reasoning(dice.some(3, text)));
    }
    scenario.parts.push(Part::Text(dice.some(5, text)));
    if chance(dice, Feature::Events) {
        scenario.parts.push(Part::Event { name: "product.title".to_owned(), data: json!({"title": text(dice)}) });
    }
    if chance(dice, Feature::Runs) {
        let runs = dice.some(3, |dice| Run { call: call(dice), result: RunResult::Output(text(dice)) });
        scenario.parts.extend([Part::ToolRuns(runs), Part::Text(dice.some(2, text))]);
    }
    if chance(dice, Feature::Usage) {
        scenario.usage = Some(Usage::new(1 + dice.below(200) as u64, 1 + dice.below(200) as u64));
    }
    if chance(dice, Feature::Calls) {
        let part = if chance(dice, Feature::Interleaved) { Part::InterleavedToolCalls } else { Part::ToolCalls };
        scenario.parts.push(part(dice.some(3, &mut call)));
    } else if chance(dice, Feature::Length) {
        scenario.end = End::Length;
    } else if chance(dice, Feature::Errors) {
        let class = dice.pick(&[ErrorClass::Other, ErrorClass::RateLimit, ErrorClass::Overloaded]);
        scenario.end = End::Error(Problem { class, ..Problem::default() });
    } else if chance(dice, Feature::Confirm) {
        scenario.end = End::Pause { kind: PauseKind::Confirm, call: call(dice) };
    }
    scenario
}

/// No fault half of the time, and otherwise, as often, one that fits anywhere or one with a scenario of its own.
fn roll_fault(dice: &mut Dice<'_>, dialect: Dialect) -> Option<&'static Fault> {
    let anywhere = dice.pick(&[None, None, Some(true), Some(false)])?;
    let faults: Vec<_> = dialect.faults().filter(|fault| fault.anywhere == anywhere).collect();
    (!faults.is_empty()).then(|| dice.pick(&faults))
}

impl Recipe {
    pub(crate) fn random(dialect: Dialect, seed: u64) -> Self {
        Self::rolled(&mut Dice::new(seed), dialect, &format!("random-{seed}"))
    }

    fn rolled(dice: &mut Dice<'_>, dialect: Dialect, name: &str) -> Self {
        let framing = dice.pick(&Vec::from_iter(dialect.spec().wire.framings()));
        let delivery = dice.pick(Delivery::VARIANTS);
        let seed = dice.below(256) as u64;
        let fault = roll_fault(dice, dialect);
        let sound = Self { framing, delivery, seed, ..Self::new(dialect, name, scenario(dice, dialect)) };
        fault.and_then(|fault| sound.spoiled_by(fault)).unwrap_or(sound)
    }

    /// This recipe with `fault`, if that makes a case that is quick to run.
    fn spoiled_by(&self, fault: &'static Fault) -> Option<Self> {
        let faulty = if fault.anywhere {
            self.scenario.finish()?;
            Self { fault: Some(fault), ..self.clone() }
        } else {
            // A fault that is tied to one scenario is tried on that one, in plain lines.
            let shown = Self::showing(self.dialect, fault).filter(|shown| !shown.name.contains("large"))?;
            Self { fault: Some(fault), framing: Framing::Lf, scenario: shown.scenario, ..self.clone() }
        };
        // Cases that wait on the connection would spend a fuzz run's time on waiting.
        (faulty.build()?.ending != Ending::Hold).then_some(faulty)
    }

    /// Recipes that are each one step simpler than this one.
    pub(crate) fn simpler(&self) -> Vec<Self> {
        let mut simpler = Vec::new();
        let mut add = |applies: bool, recipe: Self| simpler.extend(applies.then_some(recipe));
        add(self.fault.is_some(), Self { fault: None, ..self.clone() });
        add(self.framing != Framing::Lf, Self { framing: Framing::Lf, ..self.clone() });
        add(self.delivery != Delivery::Whole, Self { delivery: Delivery::Whole, ..self.clone() });
        // Random splits move as the body shrinks. These deliveries stay where the bug is.
        for delivery in [Delivery::SplitInCharacter, Delivery::SplitInCrlf, Delivery::ByteByByte] {
            let looser = matches!(self.delivery, Delivery::RandomSplits | Delivery::ByteByByte);
            add(looser && delivery != self.delivery, Self { delivery, ..self.clone() });
        }
        if self.fault.is_none_or(|fault| fault.anywhere) {
            simpler.extend(
                simpler_scenarios(&self.scenario).into_iter().map(|scenario| Self { scenario, ..self.clone() }),
            );
        }
        simpler
    }
}

fn simpler_scenarios(scenario: &Scenario) -> Vec<Scenario> {
    let mut simpler = vec![
        Scenario { end: End::Stop, ..scenario.clone() },
        Scenario { usage: None, choices: Vec::new(), ..scenario.clone() },
    ];
    let part_sets = smaller(&scenario.parts, |part| match part {
        Part::Text(deltas) => smaller(deltas, |delta| shorter(delta)).into_iter().map(Part::Text).collect(),
        Part::Reasoning(deltas) => smaller(deltas, |delta| shorter(delta)).into_iter().map(Part::Reasoning).collect(),
        Part::ToolCalls(calls) => smaller(calls, simpler_calls).into_iter().map(Part::ToolCalls).collect(),
        Part::InterleavedToolCalls(calls) => {
            let fewer = smaller(calls, simpler_calls).into_iter().map(Part::InterleavedToolCalls);
            [Part::ToolCalls(calls.clone())].into_iter().chain(fewer).collect()
        }
        Part::ToolRuns(runs) => smaller(runs, |_| Vec::new()).into_iter().map(Part::ToolRuns).collect(),
        Part::Event { name, data: Value::String(data) } => {
            shorter(data).into_iter().map(|data| Part::Event { name: name.clone(), data: data.into() }).collect()
        }
        _ => Vec::new(),
    });
    simpler.extend(part_sets.into_iter().map(|parts| Scenario { parts, ..scenario.clone() }));
    // A bug that any text shows is smallest in one delta, wherever the text stood at first.
    let all = json!(scenario.parts).to_string();
    let single = scenario.parts.len() == 1 && scenario.parts[0].text().is_some_and(|deltas| deltas.len() == 1);
    let lone = WORDS.iter().filter(|word| !single && !word.is_ascii() && all.contains(**word));
    simpler.extend(lone.map(|word| Scenario::text([*word])));
    simpler.retain(|other| other != scenario);
    simpler
}

/// `items` without one of them, as long as one is left, and then with one of them made simpler.
fn smaller<T: Clone>(items: &[T], simpler: impl Fn(&T) -> Vec<T>) -> Vec<Vec<T>> {
    let with = |index: usize, item: &[T]| [&items[..index], item, &items[index + 1..]].concat();
    let fewer = (0..items.len()).filter(|_| items.len() > 1).map(|index| with(index, &[]));
    let changed =
        items.iter().enumerate().flat_map(|(index, item)| simpler(item).into_iter().map(move |item| (index, item)));
    fewer.chain(changed.map(|(index, item)| with(index, &[item]))).collect()
}

fn shorter(text: &str) -> Vec<String> {
    smaller(&text.chars().collect::<Vec<_>>(), |_| Vec::new()).into_iter().map(String::from_iter).collect()
}

fn simpler_calls(call: &Call) -> Vec<Call> {
    let without = |key: &String| call.input.clone().into_iter().filter(|(own, _)| own != key).collect();
    call.input.keys().map(|key| Call { input: without(key), ..call.clone() }).collect()
}

impl Case {
    /// A random case. Within one release, a seed gives the same bytes on every platform.
    pub fn random(dialect: Dialect, seed: u64) -> Self {
        Self::built(&Recipe::random(dialect, seed))
    }

    fn built(recipe: &Recipe) -> Self {
        // The schemas in a dialect's file may rule out any stream, but never a refusal.
        let instead = |name| Recipe { name: recipe.name.clone(), ..Recipe::builtin(recipe.dialect, name)? }.build();
        let case = recipe.build().or_else(|| instead("text")).or_else(|| instead("refused-overloaded"));
        case.expect("a random scenario holds only what its dialect carries")
    }

    /// The case that these choices make. Fewer and lower bytes make a simpler case.
    #[cfg(any(feature = "proptest", feature = "arbitrary"))]
    fn chosen(dialect: Dialect, choices: &[u8]) -> Self {
        Self::built(&Recipe::rolled(&mut Dice::Given(choices), dialect, "random"))
    }
}

/// A proptest strategy for cases of `dialect`, legal and not. It shrinks towards a short, plain stream.
#[cfg(feature = "proptest")]
pub fn strategy(dialect: Dialect) -> impl proptest::strategy::Strategy<Value = Case> {
    use proptest::prelude::*;
    proptest::collection::vec(any::<u8>(), 0..160).prop_map(move |choices| Case::chosen(dialect, &choices))
}

#[cfg(feature = "arbitrary")]
impl<'a> arbitrary::Arbitrary<'a> for Dialect {
    fn arbitrary(input: &mut arbitrary::Unstructured<'a>) -> arbitrary::Result<Self> {
        input.choose(&Self::all().collect::<Vec<_>>()).copied()
    }
}

#[cfg(feature = "arbitrary")]
impl<'a> arbitrary::Arbitrary<'a> for Case {
    fn arbitrary(input: &mut arbitrary::Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Self::chosen(input.arbitrary()?, input.bytes(input.len().min(512))?))
    }
}
