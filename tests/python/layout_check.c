/* Built against one version's headers, it prints each offset of ours that differs from theirs. From
 * 3.13 it publishes its offsets as the interpreter does, but gives each word its own number. */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#include "python/layout.h"

static int checks;

static void check(const char *name, size_t ours, size_t theirs)
{
    checks++;
    if (ours != theirs)
        printf("%s is %zu, not %zu\n", name, theirs, ours);
}

#define CHECK(ours, theirs) check(#ours, ours, theirs)
#define FIELD(ours, type, field) CHECK(layout.ours, offsetof(type, field))

#if PY_MINOR_VERSION >= 13

#define WORD(field) (offsetof(_Py_DebugOffsets, field) / sizeof(uint64_t))
#define PUBLISHED(ours, field) CHECK(layout.ours, WORD(field))

static void check_layout(void)
{
    uint64_t words[sizeof(_Py_DebugOffsets) / sizeof(uint64_t)];
    for (size_t i = 0; i < Py_ARRAY_LENGTH(words); i++)
        words[i] = i;
    memcpy(words, _Py_Debug_Cookie, sizeof *words);
    struct python_layout layout;
    CHECK(python_layout_find(PY_MINOR_VERSION, words, sizeof words, &layout), false);
    words[WORD(free_threaded)] = 0;
    CHECK(python_layout_find(PY_MINOR_VERSION, words, sizeof words, &layout), true);
    PUBLISHED(runtime.interpreters_head, runtime_state.interpreters_head);
    PUBLISHED(interpreter.next, interpreter_state.next);
    PUBLISHED(interpreter.threads_head, interpreter_state.threads_head);
    PUBLISHED(interpreter.gil, interpreter_state.ceval_gil);
    CHECK(layout.interpreter.gc_collecting, WORD(interpreter_state.gc) + WORD(gc.collecting));
    PUBLISHED(thread.next, thread_state.next);
    PUBLISHED(thread.interpreter, thread_state.interp);
    PUBLISHED(thread.thread_id, thread_state.thread_id);
    PUBLISHED(thread.current_frame, thread_state.current_frame);
    PUBLISHED(frame.previous, interpreter_frame.previous);
    PUBLISHED(frame.code, interpreter_frame.executable);
    PUBLISHED(frame.instruction, interpreter_frame.instr_ptr);
    PUBLISHED(frame.owner, interpreter_frame.owner);
    PUBLISHED(code.file, code_object.filename);
    PUBLISHED(code.name, code_object.qualname);
    PUBLISHED(code.line_table, code_object.linetable);
    PUBLISHED(code.first_line, code_object.firstlineno);
    PUBLISHED(code.header_size, code_object.co_code_adaptive);
    PUBLISHED(string.ascii_data, unicode_object.asciiobject_size);
    CHECK(layout.string.other_data - layout.string.ascii_data,
          sizeof(PyCompactUnicodeObject) - sizeof(PyASCIIObject));
}

#else

static void check_layout(void)
{
    struct python_layout layout;
    CHECK(python_layout_find(PY_MINOR_VERSION, NULL, 0, &layout), true);
    FIELD(runtime.interpreters_head, _PyRuntimeState, interpreters.head);
    FIELD(interpreter.next, PyInterpreterState, next);
    FIELD(interpreter.gc_collecting, PyInterpreterState, gc.collecting);
    FIELD(thread.next, PyThreadState, next);
    FIELD(thread.interpreter, PyThreadState, interp);
    FIELD(thread.thread_id, PyThreadState, thread_id);
    FIELD(thread.cframe, PyThreadState, cframe);
    FIELD(code.file, PyCodeObject, co_filename);
    FIELD(code.line_table, PyCodeObject, co_linetable);
    FIELD(code.first_line, PyCodeObject, co_firstlineno);
    CHECK(layout.string.ascii_data, sizeof(PyASCIIObject));
    CHECK(layout.string.other_data, sizeof(PyCompactUnicodeObject));
#if PY_MINOR_VERSION == 10
    FIELD(interpreter.threads_head, PyInterpreterState, tstate_head);
    FIELD(thread.current_frame, PyThreadState, frame);
    FIELD(cframe.previous, CFrame, previous);
    FIELD(frame.previous, PyFrameObject, f_back);
    FIELD(frame.code, PyFrameObject, f_code);
    FIELD(frame.instruction, PyFrameObject, f_lasti);
    FIELD(code.name, PyCodeObject, co_name);
#else
    FIELD(interpreter.threads_head, PyInterpreterState, threads.head);
    FIELD(cframe.previous, _PyCFrame, previous);
    FIELD(cframe.current_frame, _PyCFrame, current_frame);
    FIELD(frame.previous, _PyInterpreterFrame, previous);
    FIELD(frame.code, _PyInterpreterFrame, f_code);
    FIELD(frame.instruction, _PyInterpreterFrame, prev_instr);
    FIELD(code.name, PyCodeObject, co_qualname);
    FIELD(code.header_size, PyCodeObject, co_code_adaptive);
#endif
#if PY_MINOR_VERSION == 12
    FIELD(interpreter.gil, PyInterpreterState, ceval.gil);
    FIELD(frame.owner, _PyInterpreterFrame, owner);
#else
    FIELD(runtime.gil, _PyRuntimeState, ceval.gil);
#endif
}

#endif

int main(void)
{
    CHECK(OBJECT_TYPE, offsetof(PyObject, ob_type));
    CHECK(TYPE_NAME, offsetof(PyTypeObject, tp_name));
    CHECK(BYTES_SIZE, offsetof(PyVarObject, ob_size));
    CHECK(BYTES_DATA, offsetof(PyBytesObject, ob_sval));
    CHECK(STRING_LENGTH, offsetof(PyASCIIObject, length));
    CHECK(STRING_STATE, offsetof(PyASCIIObject, state));
    CHECK(GIL_LAST_HOLDER, offsetof(struct _gil_runtime_state, last_holder));
#if PY_MINOR_VERSION >= 12
    CHECK(FIRST_ENTRY_OWNER, FRAME_OWNED_BY_FRAME_OBJECT + 1);
#endif
    check_layout();
    printf("%d checked\n", checks);
}
