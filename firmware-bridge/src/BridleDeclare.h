/*
 * Declarations such as Switch("pump").pin(7).maxOn(minutes(10)). The compiler works them out, so they cost
 * no code and no RAM. It is C++11, which the AVR core uses: a constexpr function is a single expression.
 */
#ifndef BRIDLE_DECLARE_H
#define BRIDLE_DECLARE_H

#include "BridleWiring.h"

namespace bridle {

/* Never defined. A declaration that reaches one does not compile, and the error shows the name. */
namespace mistake {
bool an_id_is_1_to_20_letters_digits_or_underscores();
bool a_name_has_at_most_32_bytes_an_area_20_a_class_16_and_a_unit_10();
bool an_output_needs_one_of_pin_pwm_and_onSet();
bool an_input_needs_a_pin_or_a_function_and_cannot_be_set();
bool only_a_Light_Fan_Cover_or_Valve_takes_pwm_or_percent();
bool only_a_Sensor_or_Number_takes_range_or_decimals();
bool decimals_are_0_to_6_and_need_functions_of_float();
bool a_range_runs_from_low_to_high_within_9_digits();
bool the_safe_level_is_out_of_range();
bool a_time_is_at_most_11_days();
bool a_Number_or_an_input_has_no_maxOn_or_minOff();
bool a_Button_needs_a_maxOn_above_0();
bool an_output_with_maxOn_must_be_safe_when_off();
}  // namespace mistake

namespace detail {

template <unsigned... Index> struct Indexes {};
template <unsigned Count, unsigned... Index> struct Below : Below<Count - 1, Count - 1, Index...> {};
template <unsigned... Index> struct Below<0, Index...> : Indexes<Index...> {};

constexpr unsigned lengthOf(const char *text) { return *text ? 1 + lengthOf(text + 1) : 0; }
constexpr bool isWithin(char letter, char first, char last) { return letter >= first && letter <= last; }
constexpr bool isIdLetter(char letter) {
  return letter == '_' || isWithin(letter, 'a', 'z') || isWithin(letter, 'A', 'Z') || isWithin(letter, '0', '9');
}
constexpr bool isId(const char *text) { return isIdLetter(*text) && (!text[1] || isId(text + 1)); }
constexpr bool isSame(const char *one, const char *other) {
  return *one == *other && (!*one || isSame(one + 1, other + 1));
}
constexpr int32_t tenToThe(uint32_t power) { return power > 0 ? 10 * tenToThe(power - 1) : 1; }
constexpr uint32_t toMs(double ms) {
  return (ms >= 0 && ms < 1e9) || mistake::a_time_is_at_most_11_days() ? static_cast<uint32_t>(ms + 0.5) : 0;
}

enum Text { Id, Name, Unit, Class, Area, TextCount };
enum Whole {
  Kind, Flags, Decimals, MaxOn, MinOff, Every, Pin, ActiveLow, Percent, HasSafe,
  Drivers, Samplers, Floats, /* How many of each the declaration has named. */
  WholeCount
};
enum Real { Lowest, Highest, Safe, RealCount };

template <typename Value, unsigned Count>
struct Slots {
  Value at[Count];

  constexpr Slots with(unsigned slot, Value value) const { return with(slot, value, Below<Count>()); }
  template <unsigned... Index>
  constexpr Slots with(unsigned slot, Value value, Indexes<Index...>) const {
    return Slots{{(Index == slot ? value : at[Index])...}};
  }
};

template <unsigned Bytes>
struct TextRow {
  char bytes[Bytes];
};

class Declaration {
 public:
  constexpr Declaration(bridle_kind kind, const char *id)
      : Declaration(Texts{{id, "", "", "", ""}}, Wholes{{}}.with(Kind, kind).with(Pin, noPin), Reals{{}},
                    nullptr, nullptr, nullptr, nullptr) {}

  constexpr Declaration name(const char *text) const { return with(Name, text); }
  constexpr Declaration unit(const char *text) const { return with(Unit, text); }
  constexpr Declaration deviceClass(const char *text) const { return with(Class, text); }
  constexpr Declaration area(const char *text) const { return with(Area, text); }

  constexpr Declaration pin(uint8_t number) const {
    return (is(BRIDLE_BINARY_SENSOR) ? sampledBy(samplePin, nullptr) : drivenBy(drivePin, nullptr))
        .with(Pin, number);
  }
  constexpr Declaration pwm(uint8_t number) const {
    return drivenBy(drivePwm, nullptr).with(Pin, number).percent();
  }
  constexpr Declaration activeLow() const { return with(ActiveLow, 1); }
  constexpr Declaration percent() const { return with(Percent, 1); }

  constexpr Declaration onSet(void (*function)(bool)) const { return drivenBy(driveBool, function); }
  constexpr Declaration onSet(void (*function)(int)) const { return drivenBy(driveInt, function); }
  constexpr Declaration onSet(void (*function)(float)) const {
    return drivenBy(driveFloat, function).with(Floats, whole(Floats) + 1);
  }
  constexpr Declaration read(bool (*function)()) const { return sampledBy(sampleBool, function); }
  constexpr Declaration read(int (*function)()) const { return sampledBy(sampleInt, function); }
  constexpr Declaration read(float (*function)()) const {
    return sampledBy(sampleFloat, function)
        .with(Floats, whole(Floats) + 1)
        .with(Decimals, is(BRIDLE_SENSOR) && !whole(Decimals) ? 2 : whole(Decimals));
  }

  constexpr Declaration range(double lowest, double highest) const {
    return with(Lowest, lowest).with(Highest, highest);
  }
  constexpr Declaration decimals(uint8_t count) const { return with(Decimals, count); }
  constexpr Declaration every(uint32_t ms) const { return with(Every, ms); }

  constexpr Declaration maxOn(uint32_t ms) const { return with(MaxOn, ms); }
  constexpr Declaration minOff(uint32_t ms) const { return with(MinOff, ms); }
  constexpr Declaration safe(double level) const { return with(Safe, level).with(HasSafe, 1); }
  constexpr Declaration keep() const { return with(Flags, whole(Flags) | BRIDLE_KEEP); }
  constexpr Declaration essential() const { return with(Flags, whole(Flags) | BRIDLE_ESSENTIAL); }

  constexpr operator bridle_rules() const {
    return isSound() ? bridle_rules{byte(Kind), flags(),     byte(Decimals), level(Lowest), highest(),
                                    safeLevel(), whole(MaxOn), whole(MinOff),  whole(Every)}
                     : bridle_rules();
  }

  constexpr bool sharesId(Declaration other) const { return isSame(texts.at[Id], other.texts.at[Id]); }
  constexpr bool sharesPin(Declaration other) const { return whole(Pin) != noPin && whole(Pin) == other.whole(Pin); }

  constexpr unsigned textBytes(unsigned from = Id) const {
    return from < TextCount ? lengthOf(texts.at[from]) + 1 + textBytes(from + 1) : 0;
  }

  template <unsigned Bytes>
  constexpr operator TextRow<Bytes>() const {
    return textRow<Bytes>(Below<Bytes>());
  }

  constexpr operator Wiring() const {
    return Wiring{drive, sample, setter, getter, static_cast<float>(tenToThe(whole(Decimals))), byte(Pin),
                  whole(ActiveLow) != 0};
  }

 private:
  typedef Slots<const char *, TextCount> Texts;
  typedef Slots<uint32_t, WholeCount> Wholes;
  typedef Slots<double, RealCount> Reals;

  Texts texts;
  Wholes wholes;
  Reals reals;
  Drive drive;
  Callback setter;
  Sample sample;
  Callback getter;

  constexpr Declaration(Texts t, Wholes w, Reals r, Drive d, Callback set, Sample s, Callback get)
      : texts(t), wholes(w), reals(r), drive(d), setter(set), sample(s), getter(get) {}

  constexpr Declaration with(Text slot, const char *value) const {
    return Declaration(texts.with(slot, value), wholes, reals, drive, setter, sample, getter);
  }
  constexpr Declaration with(Whole slot, uint32_t value) const {
    return Declaration(texts, wholes.with(slot, value), reals, drive, setter, sample, getter);
  }
  constexpr Declaration with(Real slot, double value) const {
    return Declaration(texts, wholes, reals.with(slot, value), drive, setter, sample, getter);
  }
  constexpr Declaration drivenBy(Drive how, Callback function) const {
    return Declaration(texts, wholes.with(Drivers, whole(Drivers) + 1), reals, how, function, sample, getter);
  }
  constexpr Declaration sampledBy(Sample how, Callback function) const {
    return Declaration(texts, wholes.with(Samplers, whole(Samplers) + 1), reals, drive, setter, how, function);
  }

  constexpr uint32_t whole(Whole slot) const { return wholes.at[slot]; }
  constexpr uint8_t byte(Whole slot) const { return static_cast<uint8_t>(whole(slot)); }
  constexpr bool is(bridle_kind kind) const { return whole(Kind) == static_cast<uint32_t>(kind); }
  constexpr bool isOutput() const { return whole(Kind) < BRIDLE_SENSOR; }
  constexpr bool isNumeric() const { return is(BRIDLE_NUMBER) || is(BRIDLE_SENSOR); }
  constexpr bool isEssential() const { return (whole(Flags) & BRIDLE_ESSENTIAL) != 0; }

  constexpr double scaled(Real slot) const { return reals.at[slot] * tenToThe(whole(Decimals)); }
  constexpr int32_t level(Real slot) const {
    return static_cast<int32_t>(scaled(slot) + (scaled(slot) < 0 ? -0.5 : 0.5));
  }
  constexpr int32_t highest() const { return isNumeric() ? level(Highest) : whole(Percent) ? 100 : 1; }

  /* Moving a door or changing a setting unasked can do harm, so these are left alone unless told otherwise. */
  constexpr bool keeps() const {
    return (whole(Flags) & BRIDLE_KEEP) ||
           ((is(BRIDLE_COVER) || is(BRIDLE_NUMBER)) && !whole(HasSafe) && !whole(MaxOn) && !isEssential());
  }
  constexpr int32_t safeLevel() const {
    return whole(HasSafe)                   ? level(Safe)
           : isEssential()                  ? highest()
           : keeps() && whole(Pin) == noPin ? BRIDLE_UNKNOWN
                                            : 0;
  }
  constexpr uint8_t flags() const {
    return static_cast<uint8_t>(whole(Flags) | (keeps() ? BRIDLE_KEEP : 0) |
                                (isOutput() && whole(Samplers) ? BRIDLE_FEEDBACK : 0));
  }

  constexpr bool fits(Text slot, unsigned bytesMax) const { return lengthOf(texts.at[slot]) <= bytesMax; }
  constexpr bool isSound() const {
    return ((isId(texts.at[Id]) && fits(Id, BRIDLE_ID_MAX)) ||
            mistake::an_id_is_1_to_20_letters_digits_or_underscores()) &&
           ((fits(Name, BRIDLE_NAME_MAX) && fits(Area, BRIDLE_AREA_MAX) && fits(Class, BRIDLE_CLASS_MAX) &&
             fits(Unit, BRIDLE_UNIT_MAX)) ||
            mistake::a_name_has_at_most_32_bytes_an_area_20_a_class_16_and_a_unit_10()) &&
           (!isOutput() || whole(Drivers) == 1 || mistake::an_output_needs_one_of_pin_pwm_and_onSet()) &&
           (isOutput() || (whole(Samplers) == 1 && !whole(Drivers)) ||
            mistake::an_input_needs_a_pin_or_a_function_and_cannot_be_set()) &&
           (!whole(Percent) || (whole(Kind) >= BRIDLE_LIGHT && whole(Kind) <= BRIDLE_VALVE) ||
            mistake::only_a_Light_Fan_Cover_or_Valve_takes_pwm_or_percent()) &&
           (whole(Decimals) <= (whole(Floats) == whole(Drivers) + whole(Samplers) ? BRIDLE_DECIMALS_MAX : 0) ||
            mistake::decimals_are_0_to_6_and_need_functions_of_float()) &&
           ((scaled(Lowest) > -1e9 && scaled(Highest) < 1e9 && scaled(Lowest) <= scaled(Highest)) ||
            mistake::a_range_runs_from_low_to_high_within_9_digits()) &&
           (isNumeric() || (!whole(Decimals) && !level(Lowest) && !level(Highest)) ||
            mistake::only_a_Sensor_or_Number_takes_range_or_decimals()) &&
           (!whole(HasSafe) || (safeLevel() >= level(Lowest) && safeLevel() <= highest()) ||
            mistake::the_safe_level_is_out_of_range()) &&
           ((whole(MaxOn) <= BRIDLE_NUMBER_MAX && whole(MinOff) <= BRIDLE_NUMBER_MAX) ||
            mistake::a_time_is_at_most_11_days()) &&
           (whole(Kind) < BRIDLE_NUMBER || (!whole(MaxOn) && !whole(MinOff)) ||
            mistake::a_Number_or_an_input_has_no_maxOn_or_minOff()) &&
           (!is(BRIDLE_BUTTON) || whole(MaxOn) || mistake::a_Button_needs_a_maxOn_above_0()) &&
           (!whole(MaxOn) || safeLevel() <= 0 || mistake::an_output_with_maxOn_must_be_safe_when_off());
  }

  constexpr char textByte(unsigned slot, unsigned index) const {
    return slot == TextCount                  ? '\0'
           : index <= lengthOf(texts.at[slot]) ? texts.at[slot][index]
                                               : textByte(slot + 1, index - lengthOf(texts.at[slot]) - 1);
  }
  template <unsigned Bytes, unsigned... Index>
  constexpr TextRow<Bytes> textRow(Indexes<Index...>) const {
    return TextRow<Bytes>{{textByte(Id, Index)...}};
  }
};

constexpr bool clashes(bool, Declaration) { return false; }
template <typename... Rest>
constexpr bool clashes(bool byPin, Declaration one, Declaration other, Rest... rest) {
  return (byPin ? one.sharesPin(other) : one.sharesId(other)) || clashes(byPin, one, rest...);
}
constexpr bool anyClash(bool) { return false; }
template <typename... Rest>
constexpr bool anyClash(bool byPin, Declaration first, Rest... rest) {
  return clashes(byPin, first, rest...) || anyClash(byPin, rest...);
}

constexpr unsigned larger(unsigned one, unsigned other) { return one > other ? one : other; }
constexpr unsigned widestText() { return 0; }
template <typename... Rest>
constexpr unsigned widestText(Declaration first, Rest... rest) {
  return larger(first.textBytes(), widestText(rest...));
}

}  // namespace detail

constexpr uint32_t seconds(double count) { return detail::toMs(count * 1000); }
constexpr uint32_t minutes(double count) { return seconds(count * 60); }
constexpr uint32_t hours(double count) { return minutes(count * 60); }

constexpr detail::Declaration Switch(const char *id) { return {BRIDLE_SWITCH, id}; }
constexpr detail::Declaration Light(const char *id) { return {BRIDLE_LIGHT, id}; }
constexpr detail::Declaration Fan(const char *id) { return {BRIDLE_FAN, id}; }
constexpr detail::Declaration Cover(const char *id) { return {BRIDLE_COVER, id}; }
constexpr detail::Declaration Valve(const char *id) { return {BRIDLE_VALVE, id}; }
constexpr detail::Declaration Lock(const char *id) { return {BRIDLE_LOCK, id}; }
constexpr detail::Declaration Button(const char *id) { return detail::Declaration(BRIDLE_BUTTON, id).maxOn(250); }
constexpr detail::Declaration Number(const char *id, double lowest, double highest) {
  return detail::Declaration(BRIDLE_NUMBER, id).range(lowest, highest);
}
template <typename Reading>
constexpr detail::Declaration Sensor(const char *id, Reading (*function)()) {
  return detail::Declaration(BRIDLE_SENSOR, id).read(function).every(seconds(2));
}
constexpr detail::Declaration BinarySensor(const char *id) {
  return detail::Declaration(BRIDLE_BINARY_SENSOR, id).every(20);
}

}  // namespace bridle

#endif
