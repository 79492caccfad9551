#include "explore/page.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

static char *cleaned(const char *text)
{
    struct buf clean = {0};
    text_clean(&clean, text, strlen(text));
    return buf_take(&clean);
}

void page_add(struct page *page, enum entry_style style, const char *label, const char *format, ...)
{
    char text[1 << 15];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    vec_push(&page->entries, (struct entry){style, cleaned(label), cleaned(text)});
}

void page_take(struct page *page, const char *label, struct buf *text)
{
    if (text->n)
        page_add(page, ENTRY_FACT, label, "%s", buf_text(text));
    buf_free(text);
}

void page_free(struct page *page)
{
    vec_each(entry, &page->entries) {
        free(entry->label);
        free(entry->text);
    }
    vec_free(&page->entries);
    page->scroll = 0;
}

struct number_text page_exact_time(double time)
{
    struct number_text plain = units_plain(UNIT_TIME, time), exact;
    char *fraction;
    int64_t whole = strtoll(plain.text, &fraction, 10);
    snprintf(exact.text, sizeof exact.text, "%.28s%.5s us", units_grouped(whole).text, fraction);
    return exact;
}
