#include "collectors/execs.h"

#include "collectors/daemons/news.h"
#include "collectors/declared/drivers.h"
#include "collectors/inputs/inputs.h"

void exec_report(const CollectorContext *context, const LiveProcess *process, const RawExec *exec,
                 const RootQuery *root, bool with_inputs)
{
    recorder_exec(context->recorder, exec);
    daemon_news_exec(context->daemon_news, process, exec);
    drivers_note_exec(context->drivers, process, exec, root);
    if (with_inputs)
        inputs_note_exec(context->inputs, process, exec, root);
}
