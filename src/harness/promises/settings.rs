//! The settings under `[app]` that a run has no use for.

use crate::harness::probe::Rig;

struct Setting {
    name: &'static str,
    is_set: bool,
    /// The probes that use it. None are named if every run with an upstream has one.
    probes: &'static [&'static str],
}

/// A sentence for each setting that no probe of this dialect reads.
pub(crate) fn unused_settings(rig: &Rig) -> Vec<String> {
    let app = &rig.app;
    let setting = |name, is_set, probes| Setting { name, is_set, probes };
    let settings = [
        setting("tool", app.tool.is_some(), &[]),
        setting("heartbeat", app.heartbeat.is_some(), &[]),
        setting("hides_error_text", app.hides_error_text, &[]),
        setting("failing_tool", app.failing_tool.is_some(), &["failed-tool"]),
        setting("confirm_tool", app.confirm_tool.is_some(), &["approve"]),
        setting("client_tool", app.client_tool.is_some(), &["client-result"]),
        setting("second_user", app.second_user.is_some(), &["refusal-404"]),
        setting("budget_tokens", app.budget_tokens.is_some(), &["budget"]),
        setting("max_steps", app.max_steps.is_some(), &["step-limit"]),
        setting("turns_per_minute", app.turns_per_minute.is_some(), &["refusal-429"]),
    ];
    let dialect = rig.client.dialect;
    let has_probe = |id: &&str| super::of(dialect).iter().any(|def| def.id == *id);
    let objection = |Setting { name, probes, .. }: &Setting| {
        if !probes.is_empty() && !probes.iter().any(has_probe) {
            Some(format!("`app.{name}` is not used, because no probe of {dialect} needs it"))
        } else {
            rig.upstream.is_none().then(|| format!("`app.{name}` is not used without --upstream"))
        }
    };
    settings.iter().filter(|setting| setting.is_set).filter_map(objection).collect()
}
