# The module through which pgTAP files reach code that no SQL function exposes.  It is read after
# the Makefile, and takes from cod3's objects only those that it needs.

cod3_test.so: $(wildcard $(MODULE_FOLDER)/*.c) $(OBJS)
	rm -f cod3_test.a
	$(AR) qcs cod3_test.a $(OBJS)
	$(CC) $(CFLAGS) $(CPPFLAGS) -shared -o $@ $(filter %.c,$^) cod3_test.a $(BE_DLLLIBS)
