/* CPython 3.10 to 3.14 behind the interface of an interpreter. It only reads the processes. */
#ifndef FLAME_PYTHON_READER_H
#define FLAME_PYTHON_READER_H

#include "sample/interpreter.h"

struct interpreter *python_reader_create(void);

#endif
