/* A program that calls Python, which calls it back. */
#include <Python.h>

static volatile unsigned long sink;

static PyObject *host_work(PyObject *self, PyObject *unused)
{
    for (unsigned long i = 0; i < 100000; i++)
        sink += i;
    Py_RETURN_NONE;
}

__attribute__((noinline)) static int run_script(void)
{
    static PyMethodDef method = {"host_work", host_work, METH_NOARGS};
    PyObject_SetAttrString(PyImport_AddModule("__main__"), "host_work",
                           PyCFunction_New(&method, NULL));
    int status = PyRun_SimpleString("import time\n"
                                    "def script():\n"
                                    "    while time.process_time() < 0.2: host_work()\n"
                                    "script()\n");
    sink++;
    return status;
}

int main(void)
{
    Py_Initialize();
    _exit(run_script());
}
