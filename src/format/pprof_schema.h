/* The field numbers of pprof's profile.proto, and our own conventions within it. Each *_FIELDS is
 * one more than a message's greatest number. */
#ifndef FLAME_FORMAT_PPROF_SCHEMA_H
#define FLAME_FORMAT_PPROF_SCHEMA_H

enum {
    PPROF_SAMPLE_TYPE = 1,
    PPROF_SAMPLE,
    PPROF_MAPPING,
    PPROF_LOCATION,
    PPROF_FUNCTION,
    PPROF_STRING,
    PPROF_DROP_FRAMES,
    PPROF_KEEP_FRAMES,
    PPROF_TIME,
    PPROF_DURATION,
    PPROF_PERIOD_TYPE,
    PPROF_PERIOD,
    PPROF_COMMENT,
    PPROF_DEFAULT_SAMPLE_TYPE,
    PPROF_DOC_URL,
    PPROF_FIELDS
};

enum { VALUE_TYPE_NAME = 1, VALUE_TYPE_UNIT, VALUE_TYPE_FIELDS };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER, LABEL_UNIT, LABEL_FIELDS };

enum {
    MAPPING_ID = 1,
    MAPPING_START,
    MAPPING_LIMIT,
    MAPPING_FILE_OFFSET,
    MAPPING_PATH,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS,
    MAPPING_HAS_FILES,
    MAPPING_HAS_LINES,
    MAPPING_HAS_INLINES,
    MAPPING_FIELDS
};

enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE, LOCATION_FIELDS };
enum { LINE_FUNCTION = 1, LINE_NUMBER, LINE_FIELDS };

enum {
    FUNCTION_ID = 1,
    FUNCTION_NAME,
    FUNCTION_LINKAGE_NAME,
    FUNCTION_FILE,
    FUNCTION_START_LINE,
    FUNCTION_FIELDS
};

/* The labels that carry a thread. Other tools' "thread" and "pid" stay ordinary labels. */
#define LABEL_THREAD "flame_thread"
#define LABEL_PID "flame_pid"
#define LABEL_TID "flame_tid"
#define LABEL_EXECUTABLE "flame_executable"
#define LABEL_COMMAND "flame_command"

/* Values are whole, so fractions are scaled and their unit says so: "samples/100". */
#define SCALED_UNIT_MARK "/1"

#endif
