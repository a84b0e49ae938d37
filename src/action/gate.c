#include "action/gate.h"

#include "compare/describe.h"
#include "github/runner.h"

enum { MOST_LABELS = 5 };

void action_look_for_label(struct action *action, struct comment_entry *entry, json_t *answers)
{
    const char *label = entry->accept_label;
    if (!label || !comment_entry_is_past_limit(entry))
        return;
    if (!json_object_get(answers, label) && json_object_size(answers) < MOST_LABELS) {
        bool found;
        struct error *error =
            pull_has_label(&action->api, &action->run, action_first_pull(action), label, &found);
        if (error && action->api.was_refused)
            error = error_remedy(error, "give the job the permission 'pull-requests: read'");
        runner_warn_of(
            error_context(error, "input 'accept-label': cannot read the pull request's labels"));
        json_field_set_flag(answers, label, found);
    }
    entry->is_accepted = json_is_true(json_object_get(answers, label));
}

static const struct table_row *first_past_limit(const struct comment_entry *entry)
{
    array_for_each (part, &entry->parts)
        if (part->past_limit && !entry->row.past_limit)
            return part;
    return &entry->row;
}

struct error *action_arm_gate(struct action *action, struct comment_entry *entry)
{
    json_auto_t *answers = json_object();
    action_look_for_label(action, entry, answers);
    if (entry->is_accepted)
        runner_notice("'fail-on-regression' would fail, but the label '%s' accepts the slowdown",
                      entry->accept_label);
    if (!comment_entry_fails_gate(entry))
        return NULL;
    const struct table_row *row = first_past_limit(entry);
    AUTO_BUFFER message = {0};
    buffer_printf(&message, "'fail-on-regression' fails for '%s': %s.", row->name, row->past_limit);
    if (row->causes.count) {
        buffer_append_byte(&message, ' ');
        comparison_describe_cause(&row->comparison, row->comparison.functions.items, false,
                                  &message);
        buffer_append_byte(&message, '.');
    }
    if (entry->accept_label)
        buffer_printf(
            &message,
            " If that is intended, add the label '%s' to the pull request and run the job again.",
            entry->accept_label);
    action->state.regression = action_text(action, "%s", buffer_text(&message));
    return runner_set_output("regression", "true");
}

struct error *action_gate(struct action *action)
{
    return action->state.regression ? error_new("%s", action->state.regression) : NULL;
}
