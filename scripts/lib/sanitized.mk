# Builds the standalone C tests in FOLDER under AddressSanitizer and UBSan, as
# build/sanitized/FOLDER/run.  LINKED names the files of src/ that they test, with wildcards.

OUT = build/sanitized
SOURCES := $(wildcard $(FOLDER)/*.c $(LINKED))
OBJS = $(SOURCES:%.c=$(OUT)/%.o)

CFLAGS = -std=gnu11 -O2 -g -Isrc -Wall -Wextra -Wno-unused-parameter -Wmissing-prototypes -Werror \
	-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -DUSE_ASSERT_CHECKING

# Older sanitizers collide with position-independent programs on kernels that randomize widely.
$(OUT)/$(FOLDER)/run: $(OBJS)
	$(CC) $(CFLAGS) -no-pie -o $@ $(OBJS) -lm -pthread

$(OUT)/%.o: %.c scripts/lib/sanitized.mk
	mkdir -p $(@D)
	$(CC) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(OBJS:.o=.d)
