from memagen.tools.web.blueprint import unused


class Counting(set):
    asked = 0

    def __contains__(self, name):
        self.asked += 1
        return super().__contains__(name)


def test_namesakes_are_numbered_in_order_without_going_through_them_all():
    taken, names = Counting(), []
    for _ in range(1000):
        names.append(unused("add item", taken))
        taken.add(names[-1])
    assert names == ["add_item", *(f"add_item_{number}" for number in range(2, 1001))]
    assert taken.asked < 25 * 1000


def test_a_name_is_free_whatever_gaps_there_are():
    taken = {"a", "a_2", "a_4", "a_5", "a_8"}
    assert unused("a", taken) not in taken
