#include "profile/facts.h"

const struct fact_definition fact_definitions[FACT_COUNT] = {
    [FACT_NAME] = {"name", true, FACT_KEEP_FIRST},
    [FACT_SAMPLER] = {"sampler", true, FACT_KEEP_FIRST},
    [FACT_CPU_MODEL] = {"cpu_model", true, FACT_KEEP_FIRST},
    [FACT_ARCHITECTURE] = {"architecture", true, FACT_KEEP_FIRST},
    [FACT_FREQUENCY] = {"frequency", false, FACT_KEEP_FIRST},
    [FACT_FINISHED] = {"finished", false, FACT_KEEP_LEAST},
    [FACT_EXIT_STATUS] = {"exit_status", false, FACT_KEEP_GREATEST},
    [FACT_WALL_TIME] = {"wall_time", false, FACT_ADD},
    [FACT_COMMAND_CPU_TIME] = {"command_cpu_time", false, FACT_ADD},
    [FACT_RECORDER_CPU_TIME] = {"recorder_cpu_time", false, FACT_ADD},
    [FACT_UNSEEN_KERNEL_TIME] = {"unseen_kernel_time", false, FACT_ADD},
    [FACT_LOST] = {"lost", false, FACT_ADD},
    [FACT_LOST_MAPPINGS] = {"lost_mappings", false, FACT_ADD},
    [FACT_THROTTLED] = {"throttled", false, FACT_ADD},
    [FACT_THINNED] = {"thinned", false, FACT_ADD},
    [FACT_TRUNCATED] = {"truncated", false, FACT_ADD},
    [FACT_JOINED] = {"joined", false, FACT_ADD},
    [FACT_FILTERED] = {"filtered", false, FACT_ADD},
    [FACT_START_TIME] = {"start_time", false, FACT_KEEP_LEAST},
};
